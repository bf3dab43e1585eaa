//! Fast, exact Vietoris-Rips persistent homology in dimensions 0 to 2.

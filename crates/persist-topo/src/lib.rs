//! Find and measure shape in spatial biology data with persistent homology.

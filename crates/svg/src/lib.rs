//! Spatially variable features by the persistence of their hotspots (CoSS).

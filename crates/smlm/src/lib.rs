//! Cluster analysis and topology for single-molecule localisation microscopy.

//! The persist-topo command line.

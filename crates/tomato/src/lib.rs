//! ToMATo: persistence-based clustering by mode seeking.

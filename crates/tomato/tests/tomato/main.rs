//! ToMATo and the neighbour searches, against definitions written out naively.

mod extremes;
mod oracle;
mod properties;

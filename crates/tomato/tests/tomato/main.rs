//! ToMATo and the neighbour searches, against definitions written out naively.

mod api;
mod extremes;
mod oracle;
mod properties;

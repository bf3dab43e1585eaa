//! SVG figures and HTML reports for persist-topo results.

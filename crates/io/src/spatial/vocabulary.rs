//! What platforms and toolkits call the columns that are not features. All are [`key`]s.

use crate::names::{is_unnamed, key};

pub(super) const SITE_COLUMNS: [&str; 2] = ["arraycol", "arrayrow"];

/// The names of `x` and `y`, best first.
pub(super) const COORDINATES: [[&str; 2]; 27] = [
    ["x", "y"],
    ["xposition", "yposition"],
    ["alignedx", "alignedy"],
    ["pxlcolinfullres", "pxlrowinfullres"],
    ["xcentroid", "ycentroid"],
    ["centerx", "centery"],
    ["centerxglobalpx", "centeryglobalpx"],
    ["centroidx", "centroidy"],
    ["xcoord", "ycoord"],
    ["xcoordinate", "ycoordinate"],
    ["coordx", "coordy"],
    ["positionx", "positiony"],
    ["xpos", "ypos"],
    ["posx", "posy"],
    ["spatialx", "spatialy"],
    ["spatial1", "spatial2"],
    ["xum", "yum"],
    ["imagecol", "imagerow"],
    ["pxlcol", "pxlrow"],
    ["pxlx", "pxly"],
    ["pixelx", "pixely"],
    ["xpixel", "ypixel"],
    ["newx", "newy"],
    ["centerxlocalpx", "centerylocalpx"],
    SITE_COLUMNS,
    ["col", "row"],
    ["column", "row"],
];

/// Columns that name a well, best first.
pub(super) const WELL_NAMES: [&str; 15] = [
    "barcode", "barcodes", "cellid", "entityid", "spotid", "wellid", "beadid", "cell", "spot",
    "well", "id", "name", "obsnames", "rownames", "index",
];

/// Columns that name a sample, best first.
pub(super) const SAMPLES: [&str; 10] = [
    "libraryid",
    "sample",
    "sampleid",
    "samplename",
    "section",
    "sectionid",
    "slice",
    "sliceid",
    "origident",
    "batch",
];

const METADATA: &str = "intissue tissue z zposition zcentroid centerz alignedz totalcounts ncounts \
    ngenes ngenesbycounts numi nreads sumumi sumgene exprchrm exprchrmratio libsize librarysize \
    sizefactor sizefactors area cellarea nucleusarea nucleuscount volume cellvolume fov \
    transcriptcounts transcriptcount controlprobecounts controlcodewordcounts genomiccontrolcounts \
    unassignedcodewordcounts deprecatedcodewordcounts minx maxx miny maxy anisotropy solidity \
    perimeterarearatio cluster clusters leiden louvain seuratclusters celltype label annotation \
    region layer domain replicate doubletscore umap1 umap2 tsne1 tsne2 sum total detected \
    pctmt pctmito mtfrac mitopercent mitoratio";

/// The quality measures of scanpy and Seurat, which end in the name of a gene set or an assay.
const METADATA_PREFIXES: [&str; 9] = [
    "pctcounts",
    "totalcounts",
    "log1p",
    "ncount",
    "nfeature",
    "percent",
    "pxlrow",
    "pxlcol",
    "subsets",
];

/// Whether a column describes the wells, rather than measuring a feature in them.
pub(super) fn is_metadata(name: &str) -> bool {
    static KEYS: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| {
            let named = COORDINATES.into_iter().flatten().chain(WELL_NAMES).chain(SAMPLES);
            named.chain(METADATA.split(' ')).collect()
        });
    let key = key(name);
    is_unnamed(name)
        || KEYS.contains(key.as_str())
        || METADATA_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether a row names a pair of coordinates.
pub(super) fn names_coordinates(names: &[String]) -> bool {
    let initials = |name: &&String| name.starts_with(char::is_alphabetic);
    let keys: std::collections::HashSet<_> =
        names.iter().filter(initials).map(|n| key(n)).collect();
    COORDINATES.iter().any(|pair| pair.iter().all(|&name| keys.contains(name)))
}

/// The coordinates in a well's name, such as `16.92x9.015`. R puts an `X` before a column's name.
pub(super) fn coordinates_in(name: &str) -> Option<[f64; 2]> {
    let (x, y) = name.strip_prefix('X').unwrap_or(name).split_once(['x', 'X'])?;
    let number = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
    Some([number(x)?, number(y)?])
}

/// What R's `read.csv` and `data.frame` make of a column's name: `AAAC-1` becomes `AAAC.1`.
pub(super) fn as_r_name(name: &str) -> String {
    let prefix = if name.starts_with(|c: char| c.is_alphabetic() || c == '.') { "" } else { "X" };
    prefix.to_owned() + &name.replace(|c: char| !c.is_alphanumeric() && c != '_', ".")
}

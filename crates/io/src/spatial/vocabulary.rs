//! What platforms and toolkits call the columns that are not features. All are [`key`]s.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::names::{is_unnamed, key};

pub(super) const SITE_COLUMNS: [&str; 2] = ["arraycol", "arrayrow"];

/// The names of `x` and `y`, best first.
pub(super) const COORDINATES: [[&str; 2]; 33] = [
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
    ["xlocation", "ylocation"],
    ["globalx", "globaly"],
    ["xglobal", "yglobal"],
    ["xglobalpx", "yglobalpx"],
    ["centroid1", "centroid0"],
    ["xlocalpx", "ylocalpx"],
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

/// Whether a column with this key often tells samples apart, though not always.
pub(super) fn is_likely_sample(key: &str) -> bool {
    let stem = ["id", "name", "number", "no", "idx"].iter().find_map(|end| key.strip_suffix(end));
    matches!(
        stem.unwrap_or(key),
        "library"
            | "sample"
            | "section"
            | "slice"
            | "batch"
            | "slide"
            | "patient"
            | "donor"
            | "subject"
            | "individual"
            | "mouse"
            | "animal"
            | "embryo"
            | "specimen"
            | "replicate"
            | "experiment"
            | "dataset"
            | "image"
            | "fov"
            | "bregma"
    )
}

/// Whether a column with this key is known to differ between the wells of one section.
pub(super) fn varies_within_sample(key: &str) -> bool {
    const PARTS: &str =
        "celltype subtype class cluster leiden louvain snn annot count ngenes nfeature";
    PARTS.split(' ').any(|part| key.contains(part))
        || ["type", "intissue"].contains(&key)
        || WELL_NAMES.contains(&key)
        || COORDINATES.as_flattened().contains(&key)
}

const METADATA: &str = "intissue tissue z zposition zcentroid centerz alignedz totalcounts ncounts \
    ngenes ngenesbycounts numi nreads sumumi sumgene exprchrm exprchrmratio libsize librarysize \
    sizefactor sizefactors area cellarea nucleusarea nucleuscount volume cellvolume fov \
    transcriptcounts transcriptcount controlprobecounts controlcodewordcounts genomiccontrolcounts \
    unassignedcodewordcounts deprecatedcodewordcounts minx maxx miny maxy anisotropy solidity \
    perimeterarearatio cluster clusters leiden louvain seuratclusters celltype label annotation \
    region layer domain replicate doubletscore umap1 umap2 tsne1 tsne2 sum total detected \
    pctmt pctmito mtfrac mitopercent mitoratio \
    areabbox areaconvex areafilled axismajorlength axisminorlength majoraxislength minoraxislength \
    convexarea filledarea eccentricity eulernumber extent feretdiametermax numpixels orientation \
    circularity aspectratio width height zlocation globalz";

/// The quality measures and clusterings of scanpy and Seurat, which end in a gene set, an assay or
/// a resolution, and the region properties of scikit-image that end in an index.
const METADATA_PREFIXES: [&str; 22] = [
    "bayesspace",
    "banksy",
    "domain",
    "leiden",
    "louvain",
    "centroid",
    "localcentroid",
    "weightedcentroid",
    "weightedlocalcentroid",
    "moments",
    "weightedmoments",
    "inertiatensor",
    "equivalentdiameter",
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
    static KEYS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let named = COORDINATES.into_iter().flatten().chain(WELL_NAMES).chain(SAMPLES);
        named.chain(METADATA.split(' ')).collect()
    });
    let key = key(name);
    is_unnamed(name)
        || KEYS.contains(key.as_str())
        || METADATA_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        || is_likely_sample(&key)
        // Seurat's `RNA_snn_res.0.8` and `res.0.8`; scikit-image's `bbox-1`, which is not the gene BBOX1.
        || key.contains("nnres")
        || name.strip_prefix("res.").is_some_and(|resolution| resolution.parse::<f64>().is_ok())
        || name.starts_with("bbox-")
}

/// Words that mark a column as a description of the wells.
const DESCRIPTORS: [&str; 19] = [
    "cluster",
    "clusters",
    "leiden",
    "louvain",
    "kmeans",
    "phenograph",
    "graphclust",
    "mclust",
    "niche",
    "label",
    "area",
    "volume",
    "diameter",
    "perimeter",
    "distance",
    "dist",
    "score",
    "umap",
    "tsne",
];

/// The descriptor in a name such as `kmeans_10` or `Nucleus area (px)`.
pub(super) fn descriptor(name: &str) -> Option<&'static str> {
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 3);
    words.find_map(|word| DESCRIPTORS.into_iter().find(|known| word.eq_ignore_ascii_case(known)))
}

/// Whether a feature is a negative control of MERSCOPE, CosMx, Xenium or the like.
pub(super) fn is_control(name: &str) -> bool {
    const PREFIXES: [&str; 12] = [
        "negprb",
        "negprobe",
        "negcontrol",
        "negativeprobe",
        "negativecontrol",
        "systemcontrol",
        "falsecode",
        "blankcodeword",
        "unassignedcodeword",
        "deprecatedcodeword",
        "intergenicregion",
        "genomiccontrol",
    ];
    // Most names are settled by their first letters, without building a key.
    let start = name.get(..3).unwrap_or_default();
    if !PREFIXES.iter().any(|prefix| start.eq_ignore_ascii_case(&prefix[..3])) {
        return name.starts_with("antisense_");
    }
    // These two must stand alone or with a number: `blanks` is a gene.
    let key = key(name);
    ["blank", "negative"].contains(&key.trim_end_matches(|c: char| c.is_ascii_digit()))
        || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether a row names a pair of coordinates.
pub(super) fn names_coordinates(names: &[String]) -> bool {
    let initials = |name: &&String| name.starts_with(char::is_alphabetic);
    let keys: HashSet<_> = names.iter().filter(initials).map(|n| key(n)).collect();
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

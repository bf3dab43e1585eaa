//! Figures are read back as XML, and their rasters decoded, as a viewer would.

use base64::Engine;
use ndarray::Array2;
use persist_topo_core::{Bar, Barcode, Categories, Column, Detections, Direction, End, Table};
use persist_topo_lattice::Lattice;
use persist_topo_plot::LengthUnit::{Nanometres, Unknown};
use persist_topo_plot::*;
use persist_topo_smlm::{
    Analysis, Clusterer, Comparison, Consensus, Field, Pattern, Simulation, Sweep,
};
use persist_topo_svg::{Coss, Cutoff, ModuleFinder, Section};

const AWKWARD: [&str; 6] = [
    "<script>alert(1)</script>",
    "=1+1",
    "../x",
    "a\0b\n\t\u{202e}\u{ffff}",
    "\"'&]]>",
    "</svg></div>",
];

/// Checks what every set of figures must be, and gives all their text.
fn read(figures: &[Figure]) -> String {
    let mut text = String::new();
    for (at, figure) in figures.iter().enumerate() {
        let stem = figure.stem();
        assert!(stem.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{stem}");
        assert!(figures[..at].iter().all(|other| other.stem() != stem), "{stem} twice");
        let svg = figure.to_svg();
        for node in roxmltree::Document::parse(&svg).unwrap().descendants() {
            let known = ["", "svg", "title", "desc", "rect", "g", "path", "text", "image"];
            assert!(known.contains(&node.tag_name().name()), "{node:?}");
            text.extend(node.text().filter(|_| node.is_text()).map(|line| format!("{line}\n")));
        }
    }
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    text
}

/// The width and palette indices of a figure's first raster.
fn raster(figure: &Figure) -> (usize, Vec<u8>) {
    let svg = figure.to_svg();
    let data = svg.split("base64,").nth(1).unwrap().split('"').next().unwrap();
    let png = base64::engine::general_purpose::STANDARD.decode(data).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut pixels).unwrap().width as usize, pixels)
}

fn grid(columns: usize, rows: usize) -> Array2<f64> {
    Array2::from_shape_fn((columns * rows, 2), |(i, axis)| [i % columns, i / columns][axis] as f64)
}

fn section_figures(
    wells: &Array2<f64>,
    values: &Array2<f64>,
    names: &[String],
    chosen: &[usize],
) -> Result<Vec<Figure>, Error> {
    let coss = &Coss::new().p_values(false);
    let section = &Section::new(Lattice::fit(wells.view())?, values)?;
    let calls = &coss.score(section, values)?.call(Cutoff::top(20))?;
    let modules = ModuleFinder::new().find(coss.tissue(section), values, &calls.called())?;
    let modules = Some(&modules);
    coss_figures(&CossRun { coss, section, values, names, calls, modules }, chosen)
}

fn field(
    detections: Detections,
    clusterer: Clusterer,
    persistence: f64,
    named: &[&str],
) -> Vec<Figure> {
    let analysis = Analysis::new(clusterer).topology(Consensus::new(persistence).replicates(3));
    field_figures(&analysis.run(detections).unwrap(), Nanometres, named).unwrap()
}

fn rings(count: usize) -> Detections {
    Simulation::grid(Pattern::RING, count, 2).unwrap().run().unwrap().detections
}

#[test]
fn users_text_stays_text() {
    let names: Vec<String> =
        AWKWARD.iter().map(|&name| name.into()).chain(["W".repeat(100_000)]).collect();
    let values =
        Array2::from_shape_fn((64, names.len()), |(well, f)| ((well / 8 + f / 2) % 4) as f64);
    let mut detections = rings(1);
    let codes = (0..detections.len()).map(|row| (row % names.len()) as u32).collect();
    detections.group = Some(Categories { names: names.clone(), codes });
    let clusters = Table::default().with("detections", Column::counts([9])).unwrap();
    let condition =
        |name: &String| Field { group: name.clone(), replicate: None, clusters: clusters.clone() };
    let comparison = Comparison::of(&names.iter().map(condition).collect::<Vec<_>>()).unwrap();
    let figures = [
        section_figures(&grid(8, 8), &values, &names, &Vec::from_iter(0..names.len())).unwrap(),
        field(
            detections,
            Clusterer::Groups,
            15.0,
            &Vec::from_iter(names.iter().map(String::as_str)),
        ),
        condition_figures(&comparison, Unknown),
    ]
    .concat();
    let text = read(&figures);
    for name in &AWKWARD[..3] {
        assert!(
            text.contains(&format!("Level sets of {name}"))
                && text.contains(&format!("Cluster {name}"))
        );
    }
    assert!(text.lines().all(|line| line.len() < 1000));

    let table = Table::default().with(AWKWARD[0], Column::text(&names)).unwrap();
    let report = |name: &str| {
        let report = Report::new(name).finding(name).facts(name, [(name, name)]);
        report.figures(&figures).table(name, &table).to_html()
    };
    let plain = report("plain");
    assert_eq!(plain.matches("<script").count(), 1);
    assert_eq!(
        plain
            .split(r#"class="rows" hidden>"#)
            .nth(1)
            .unwrap()
            .split("</div>")
            .next()
            .unwrap()
            .lines()
            .count(),
        7
    );
    for name in AWKWARD {
        assert_eq!(
            report(name).matches(['<', '>', '"']).count(),
            plain.matches(['<', '>', '"']).count()
        );
    }
}

#[test]
fn unknown_names_are_errors() {
    let values = Array2::from_shape_fn((16, 1), |(well, _)| well as f64);
    let draw = |feature| section_figures(&grid(4, 4), &values, &["Mbp".into()], &[feature]);
    assert!(draw(0).is_ok());
    assert!(draw(1).unwrap_err().to_string().contains("feature 1 is out of range"));
    let result = Analysis::new(Clusterer::tomato(40.0, 15.0)).run(rings(2)).unwrap();
    let refused = field_figures(&result, Unknown, &["3"]);
    assert!(matches!(refused, Err(Error::UnknownCluster { clusters: 2, .. })));
}

#[test]
fn wells_are_drawn_where_they_are_with_y_downwards() {
    // The second tissue's wells are smaller than a pixel.
    for [columns, rows] in [[60, 60], [1000, 16]] {
        let wells = grid(columns, rows);
        let is_top_left = |well: usize| well % columns < columns / 2 && well / columns < rows / 2;
        let values =
            Array2::from_shape_fn((wells.nrows(), 1), |(well, _)| f64::from(is_top_left(well)));
        let figures = section_figures(&wells, &values, &["a".into()], &[]).unwrap();
        let (width, pixels) =
            raster(figures.iter().find(|f| f.stem() == "feature-rank-1").unwrap());
        let filled: Vec<_> = pixels.chunks(width).filter(|row| row[0] > 0).collect();
        assert!(filled.iter().all(|row| !row.contains(&0)), "a gap between wells");
        let corners = [filled[0], filled[filled.len() - 1]].map(|row| [row[0], row[width - 1]]);
        assert_eq!(corners, [[64, 1], [1, 1]]);
    }
}

#[test]
fn empty_results_say_so() {
    let constant = section_figures(&grid(3, 3), &Array2::ones((9, 1)), &["a".into()], &[0]);
    let text = read(&constant.unwrap());
    assert!(text.contains("No feature varies") && text.contains("The feature does not vary"));
    let nothing = Detections::from_coordinates(Array2::zeros((0, 3))).unwrap();
    let text = read(&field(nothing, Clusterer::tomato(1.0, 1.0), 1.0, &[]));
    assert!(text.contains("No detections") && text.contains("No clusters"));
    let text = read(&field(rings(2), Clusterer::tomato(40.0, 1e6), 1.0, &[]));
    assert!(text.contains("0 kept") && text.contains("No clusters"));
    assert!(
        read(&[rips_complex(Array2::zeros((0, 2)).view(), None, Unknown).unwrap()])
            .contains("no hole")
    );
    let untried = Sweep::new([]).run(&[(&rings(1), None)]).unwrap();
    assert!(read(&sweep_figures(&untried, Unknown)).contains("No trials"));
}

#[test]
fn extreme_coordinates_are_drawn() {
    for (scale, offset) in [(1e150, 0.0), (1e-150, 0.0), (1.0, 1e9), (1.0, -1e15)] {
        let detections =
            Detections::from_coordinates(rings(2).coordinates * scale + offset).unwrap();
        let text =
            read(&field(detections, Clusterer::tomato(40.0 * scale, 15.0), 15.0 * scale, &[]));
        assert!(text.contains("1 hole") && !text.contains("Not shown"), "{scale}, {offset}");
    }
    for (scale, offset) in [(1e300, 0.0), (1e-300, 0.0), (1.0, 1e9)] {
        let values = Array2::from_shape_fn((25, 1), |(well, _)| well as f64 * scale);
        let figures = section_figures(&(grid(5, 5) * scale + offset), &values, &["a".into()], &[]);
        assert!(read(&figures.unwrap()).contains("1 well\n"), "{scale}, {offset}");
        let complex = rips_complex((grid(2, 2) * scale + offset).view(), None, Unknown).unwrap();
        assert!(read(&[complex]).contains("4 edges"), "{scale}, {offset}");
    }
    for value in [0.0, 7.0, 1e300] {
        let equal = Detections::from_coordinates(Array2::from_elem((5, 3), value)).unwrap();
        let text = read(&field(equal, Clusterer::tomato(1.0, 1.0), 1.0, &[]));
        assert!(text.contains("1 cluster;") && !text.contains("Not shown"), "{value}");
    }
    let ends = [End::Essential, End::Finite(f64::MAX), End::Censored(5e-324)];
    let barcode = Barcode::new(
        Direction::Sublevel,
        ends.map(|end| Bar { dim: 1, birth: f64::MIN, end }).into(),
    );
    assert!(
        read(&[persistence_diagram(&barcode, Some(1.0), Unknown)]).contains("3 bars, 3 counted")
    );
}

#[test]
fn strays_do_not_shrink_the_rest() {
    let mut detections = rings(4);
    detections.coordinates[[0, 0]] = 1e12;
    let figures = field(detections, Clusterer::tomato(40.0, 15.0), 15.0, &[]);
    assert!(figures[0].caption().contains("Not shown: 1 detection "));
    let mut wells = grid(20, 20);
    wells[[0, 0]] = 5000.0;
    let values = Array2::from_shape_fn((400, 1), |(well, _)| well as f64);
    assert!(
        read(&section_figures(&wells, &values, &["a".into()], &[]).unwrap()).contains("1 off map")
    );
}

#[test]
fn what_did_not_count_is_marked() {
    let values = Array2::from_shape_fn((64, 9), |(well, f)| {
        (well * well * (f + 1) % 5 + usize::from(f == 0) * (well / 8)) as f64
    });
    let section = Section::new(Lattice::fit(&grid(8, 8)).unwrap(), &values).unwrap();
    let scores = Coss::new().score(&section, &values).unwrap();
    assert!(read(&[rank_curve(&scores.call(Cutoff::default()).unwrap())]).contains(", not used"));
    let text = read(&field(rings(1), Clusterer::tomato(40.0, 15.0), 500.0, &[]));
    assert!(text.contains("No hole lasts over 500 nm"));
}

#[test]
fn crowded_diagrams_are_heat_maps() {
    let is_heat_map = |bars: usize| {
        let bars = (0..bars).map(|at| Bar::finite(1, at as f64, 1.5 * at as f64)).collect();
        let figure = persistence_diagram(&Barcode::new(Direction::Sublevel, bars), None, Unknown);
        read(&[figure]).contains("Number of bars in the bin")
    };
    assert_eq!([1000, 1001].map(is_heat_map), [false, true]);
}

#[test]
fn a_long_table_keeps_its_best_rows_and_says_so() {
    let scores = Column::floats((0..100_000).map(|row| (row > 0).then_some(f64::from(row))));
    let table = Table::default().with("score", scores).unwrap();
    let table = table.with("name", Column::text(vec!["<".repeat(30); 100_000])).unwrap();
    let small = Table::default().with("n", Column::counts(0..50)).unwrap();
    let report = Report::new("").table_by("long", &table, "score", Order::Descending);
    let html = report.table("small", &small).to_html();
    assert!(html.len() < 3_600_000);
    assert_eq!(html.matches("This page holds the first").count(), 1);
    assert!(
        html.contains("of 100,000 rows")
            && html.contains("hidden>99999\t")
            && html.contains("48\n49\n")
    );
}

#[test]
fn reports_are_the_same_on_any_number_of_threads() {
    let values =
        Array2::from_shape_fn((3600, 4), |(well, f)| ((well * well + f * well) % 11) as f64);
    let names = ["a", "b", "c", "d"].map(String::from);
    let on = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let spatial = section_figures(&grid(60, 60), &values, &names, &[]).unwrap();
            let field = field(rings(30), Clusterer::tomato(40.0, 15.0), 15.0, &[]);
            Report::new("").figures(&spatial).figures(&field).to_html()
        })
    };
    assert!(on(1) == on(3));
}

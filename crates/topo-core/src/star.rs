use ndarray::{AsArray, Dimension};
use num_traits::ToPrimitive;
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeCompactIndexable};

use crate::{Bar, Barcode, Direction, End, Error, Sweep};

/// H0 of the lower-star (sublevel) or upper-star (superlevel) filtration of a graph.
///
/// `values` has one entry for each node, by index, and an edge enters with the later of its ends.
/// Edge directions are ignored. Bars of length 0 are dropped, and each connected component has
/// one essential bar. See Edelsbrunner and Harer, *Computational Topology* (2010), chapter VII.
/// The graph may have up to 2³² − 2 vertices.
///
/// ```
/// use persist_topo::topo_core::{Bar, Direction, graph_h0};
/// use persist_topo::petgraph::graph::UnGraph;
///
/// let path = UnGraph::<(), ()>::from_edges([(0, 1), (1, 2)]);
/// let barcode = graph_h0(&path, &[5, 1, 3], Direction::Superlevel)?;
/// assert_eq!(barcode.bars()[0], Bar::finite(0, 3.0, 1.0));
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
///
/// # Errors
/// If there is not one finite value for each node, or there are too many nodes.
pub fn graph_h0<G, T>(graph: G, values: &[T], direction: Direction) -> Result<Barcode, Error>
where
    G: IntoEdgeReferences + NodeCompactIndexable,
    T: ToPrimitive,
{
    Error::check_shape("values, one for each node", graph.node_count(), values.len())?;
    let ends = |edge: G::EdgeRef| (graph.to_index(edge.source()), graph.to_index(edge.target()));
    star_h0(values.iter(), || graph.edge_references().map(ends), direction)
}

/// H0 of the sublevel or superlevel filtration of an image of any dimension.
///
/// Pixels are adjacent along the axes: 4 neighbours in 2D and 6 in 3D. Otherwise as [`graph_h0`].
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::{Direction, image_h0};
///
/// let two_spots = array![[9, 0], [0, 4]];
/// let barcode = image_h0(&two_spots, Direction::Superlevel)?;
/// assert_eq!(barcode.count_above(0, 3.0), 2);
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
///
/// # Errors
/// If a value is not finite, or there are too many pixels.
pub fn image_h0<'a, T: ToPrimitive + 'a, D: Dimension>(
    image: impl AsArray<'a, T, D>,
    direction: Direction,
) -> Result<Barcode, Error> {
    let image = image.into();
    let (shape, pixels) = (image.shape(), image.len());
    let along = |axis: usize| {
        let step: usize = shape[axis + 1..].iter().product();
        let block = (step * shape[axis]).max(1);
        (0..pixels)
            .step_by(block)
            .flat_map(move |at| at + step..at + block)
            .map(move |at| (at - step, at))
    };
    star_h0(image.iter(), || (0..shape.len()).flat_map(along), direction)
}

fn star_h0<'a, T: ToPrimitive + 'a, E: Iterator<Item = (usize, usize)>>(
    values: impl ExactSizeIterator<Item = &'a T>,
    edges: impl Fn() -> E,
    direction: Direction,
) -> Result<Barcode, Error> {
    Error::check_limit("vertices", values.len(), u32::MAX as usize - 1)?;
    let sign = direction.sign();
    let levels: Vec<f64> = values.map(|v| sign * v.to_f64().unwrap_or(f64::NAN)).collect();
    if let Some(row) = levels.iter().position(|level| !level.is_finite()) {
        return Err(Error::NotFinite { what: "the value", row, value: sign * levels[row] });
    }
    let earlier = |a: usize, b: usize| (levels[a], a) < (levels[b], b);
    let later_first = |(a, b)| if earlier(a, b) { (b, a) } else { (a, b) };

    let mut down: Vec<u32> = (0..levels.len() as u32).collect();
    edges().map(later_first).for_each(|(high, low)| {
        if earlier(low, down[high] as usize) {
            down[high] = low as u32;
        }
    });
    let minima: Vec<u32> = (0..levels.len() as u32).filter(|&v| down[v as usize] == v).collect();
    let junctions = edges().map(later_first).map(|(high, low)| (high as u32, low as u32));

    let value = |vertex: u32| sign * levels[vertex as usize];
    let bars = Sweep::default()
        .run(&levels, &minima, junctions, |vertex| down[vertex as usize])
        .iter()
        .map(|pair| Bar {
            dim: 0,
            birth: value(pair.birth),
            end: pair.death.map_or(End::Essential, |vertex| End::Finite(value(vertex))),
        })
        .filter(|bar| bar.persistence() > 0.0)
        .collect();
    Ok(Barcode::new(direction, bars))
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;
    use petgraph::graph::UnGraph;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Adds the edges in order, relabelling the younger component each time.
    fn relabelling(values: &[i8], edges: &[(usize, usize)]) -> Barcode {
        let mut edges = edges.to_vec();
        edges.sort_by_key(|&(a, b)| values[a].max(values[b]));
        let mut label: Vec<usize> = (0..values.len()).collect();
        let mut bars = Vec::new();
        for (a, b) in edges {
            let mut pair = [label[a], label[b]];
            pair.sort_by_key(|&v| values[v]);
            let death = values[a].max(values[b]);
            if pair[0] != pair[1] && values[pair[1]] < death {
                bars.push(Bar::finite(0, values[pair[1]].into(), death.into()));
            }
            label.iter_mut().filter(|l| **l == pair[1]).for_each(|l| *l = pair[0]);
        }
        let last = (0..values.len()).filter(|&v| label[v] == v);
        bars.extend(last.map(|v| Bar { dim: 0, birth: values[v].into(), end: End::Essential }));
        Barcode::new(Direction::Sublevel, bars).sorted()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn graphs_match_relabelling(
            values in prop::collection::vec(-4i8..4, 0..20),
            edges in prop::collection::vec((0usize..20, 0usize..20), 0..40),
        ) {
            let edges: Vec<_> = edges.into_iter().filter(|e| e.0.max(e.1) < values.len()).collect();
            let mut graph = UnGraph::<(), (), usize>::default();
            values.iter().for_each(|_| _ = graph.add_node(()));
            graph.extend_with_edges(&edges);
            let lower = graph_h0(&graph, &values, Direction::Sublevel).unwrap().sorted();
            prop_assert_eq!(&lower, &relabelling(&values, &edges));

            let negated: Vec<i8> = values.iter().map(|v| -v).collect();
            let upper = graph_h0(&graph, &negated, Direction::Superlevel).unwrap();
            let mirrored = upper.bars().iter().map(|bar| Bar {
                birth: 0.0 - bar.birth,
                end: bar.death().map_or(End::Essential, |death| End::Finite(-death)),
                ..*bar
            });
            prop_assert_eq!(Barcode::new(Direction::Sublevel, mirrored.collect()).sorted(), lower);
        }

        #[test]
        fn images_match_relabelling(
            shape in (0usize..4, 0usize..5, 0usize..5),
            pool in prop::collection::vec(0i8..6, 64),
        ) {
            let image = Array3::from_shape_fn(shape, |(i, j, k)| pool[16 * i + 4 * j + k]);
            let image = image.t();
            let cells: Vec<_> = image.indexed_iter().map(|(at, _)| at).collect();
            let mut edges = Vec::new();
            for (a, p) in cells.iter().enumerate() {
                for (b, q) in cells.iter().enumerate() {
                    if p.0.abs_diff(q.0) + p.1.abs_diff(q.1) + p.2.abs_diff(q.2) == 1 {
                        edges.push((a, b));
                    }
                }
            }
            let values: Vec<i8> = image.iter().copied().collect();
            let found = image_h0(image, Direction::Sublevel).unwrap().sorted();
            prop_assert_eq!(found, relabelling(&values, &edges));
        }
    }

    #[test]
    fn a_missing_value_is_named() {
        let image = ndarray::array![1.0, f64::NAN];
        let error = image_h0(image.view(), Direction::Sublevel).unwrap_err();
        assert!(matches!(error, Error::NotFinite { row: 1, .. }));
    }
}

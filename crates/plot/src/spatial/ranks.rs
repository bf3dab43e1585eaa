//! CoSS against rank.

use persist_topo_svg::{Calls, FeatureCall};

use crate::Figure;
use crate::diagram::THRESHOLD;
use crate::draw::{Axes, Axis, BLUE, GREY, Mark, Palette, Panel, Scale, Span, dots};
use crate::text::{count, counted};

/// Every feature's CoSS score against its CoSS rank, with the elbow and the called features marked.
///
/// ```
/// use persist_topo::svg::{Cutoff, Scores};
///
/// let none = Scores::default().call(Cutoff::default())?;
/// assert!(persist_topo::plot::rank_curve(&none).to_svg().contains("No feature varies"));
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
pub fn rank_curve(calls: &Calls) -> Figure {
    let shown: Vec<&FeatureCall> =
        calls.features.iter().filter(|call| call.scores.is_detected()).collect();
    let last = shown.iter().map(|call| call.coss_rank).chain(calls.elbow).max().unwrap_or(1) as f64;
    let scores = Scale::linear(
        Span::from_zero(shown.iter().map(|call| call.scores.coss_score)).with_headroom(),
    );
    let is_raw = shown.iter().all(|call| call.scores.coss_score == call.scores.coss);
    let score = if is_raw { "CoSS (spacings²)" } else { "Standardised CoSS" };
    let panel = |heading: &str, ranks: Scale, label: &str| -> Panel {
        let axes = Axes::new(Axis::new(ranks, label), Axis::new(scores, score), 210.0);
        let mut panel =
            axes.panel(heading, &format!("{} that vary", counted(shown.len(), "feature")));
        // Of the features that fall on one spot, one is enough to draw.
        let mut points: Vec<_> = (shown.iter())
            .map(|call| {
                (
                    axes.place([call.coss_rank as f64, call.scores.coss_score]),
                    Palette::REST + u8::from(call.svg),
                )
            })
            .collect();
        let spot = |&(at, colour): &([f64; 2], u8)| (colour, at.map(|v| (2.0 * v) as i32));
        points.sort_by_key(spot);
        points.dedup_by_key(|point| spot(point));
        let size = (points.len(), if shown.len() > 200 { 3.5 } else { 5.0 });
        dots(&mut panel, axes.area, &Palette::categories(GREY, &[BLUE]), size, points.into_iter());
        if let Some(elbow) = calls.elbow {
            let unused = if calls.rule.last_rank.is_none() { ", not used" } else { "" };
            let label = format!("elbow at {}{unused}", count(elbow));
            axes.rule(&mut panel, elbow as f64, &label, THRESHOLD);
        }
        panel.key(
            Axes::LEFT,
            &[(Mark::Dot(BLUE), "spatially variable"), (Mark::Dot(GREY), "not called")],
        );
        panel
    };
    let called = count(shown.iter().filter(|call| call.svg).count());
    let caption = format!("Features in order of CoSS. Called: {called}. The rule: {}.", calls.rule);
    let figure = Figure::new("rank-curve", "Rank curve", caption);
    if shown.is_empty() {
        return figure.or_say("No feature varies between wells");
    }
    figure.row([
        panel("All ranks", Scale::whole(Span::from_zero([last]).padded(0.025)), "CoSS rank"),
        panel("The top ranks spread out", Scale::log(0.85, last * 1.15), "CoSS rank (log scale)"),
    ])
}

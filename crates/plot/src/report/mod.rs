//! One self-contained HTML page.

mod table;

use persist_topo_core::Table;

use self::table::Listing;
pub use self::table::Order;
use crate::Figure;
use crate::draw::{Panel, Px, SVG_STYLE};
use crate::text::{Escaped, shorten};

/// The bytes of table rows in one report, which its tables share.
const TABLE_BYTES: usize = 3_500_000;
/// The maximum number of characters of a title, finding or fact.
const MAX_CHARACTERS: usize = 2000;

/// A page that opens offline: findings, then facts, figures and tables.
///
/// Every string is shown as text, whatever it holds. Tables can be sorted and searched; together
/// they keep 3.5 MB of rows, and one that is cut short says so. Empty columns are left out.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
/// use persist_topo::plot::Report;
///
/// let table = Table::default().with("feature", Column::text(["<b>MBP</b>"]))?;
/// let html = Report::new("Cortex")
///     .finding("1 feature is spatially variable.")
///     .facts("Parameters", [("mass", 0.1)])
///     .table("features.csv", &table)
///     .to_html();
/// assert!(html.contains("&lt;b&gt;MBP") && !html.contains("<b>"));
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<'a> {
    title: String,
    findings: Vec<String>,
    facts: Vec<(String, Vec<[String; 2]>)>,
    figures: Vec<&'a Figure>,
    tables: Vec<Listing<'a>>,
}

fn text(value: impl ToString) -> String {
    shorten(&value.to_string(), MAX_CHARACTERS)
}

impl<'a> Report<'a> {
    /// An empty report.
    pub fn new(title: impl ToString) -> Self {
        let (findings, facts, figures, tables) = Default::default();
        Self { title: text(title), findings, facts, figures, tables }
    }

    /// Adds a sentence or two to the top of the page. The first is the headline.
    pub fn finding(mut self, finding: impl ToString) -> Self {
        self.findings.push(text(finding));
        self
    }

    /// Adds a list of names and values, unless it is empty.
    pub fn facts(
        mut self,
        heading: impl ToString,
        pairs: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) -> Self {
        let pairs: Vec<_> =
            pairs.into_iter().map(|(name, value)| [text(name), text(value)]).collect();
        if !pairs.is_empty() {
            self.facts.push((text(heading), pairs));
        }
        self
    }

    /// Adds figures.
    pub fn figures(mut self, figures: impl IntoIterator<Item = &'a Figure>) -> Self {
        self.figures.extend(figures);
        self
    }

    /// Adds a table in its own order. `name` is best the file that holds all of it.
    pub fn table(mut self, name: impl ToString, table: &'a Table) -> Self {
        self.tables.push(Listing::new(text(name), table, None));
        self
    }

    /// Adds a table ordered by a column of numbers, so that any rows left out are the last by that
    /// column. If there is no such column, the table keeps its own order.
    pub fn table_by(
        mut self,
        name: impl ToString,
        table: &'a Table,
        column: &str,
        order: Order,
    ) -> Self {
        self.tables.push(Listing::new(text(name), table, Some((column.into(), order))));
        self
    }

    /// The page. The same report always gives the same bytes.
    pub fn to_html(&self) -> String {
        let (mut html, title) = (String::new(), Escaped(&self.title));
        put!(html, "{}<title>{title}</title>\n", include_str!("head.html"));
        put!(html, "<style>\n{}</style>\n</head>\n<body>\n", include_str!("style.css"));
        put!(html, "<h1>{title}</h1>\n<div class=\"findings\">");
        self.findings.iter().for_each(|finding| put!(html, "<p>{}</p>", Escaped(finding)));
        put!(html, "</div>\n<nav>");
        if !self.figures.is_empty() {
            put!(html, r##"<a href="#figures">Figures</a>"##);
        }
        for (at, listing) in self.tables.iter().enumerate() {
            put!(html, r##"<a href="#table-{at}">{}</a>"##, Escaped(&listing.name));
        }
        put!(html, "</nav>\n<div class=\"facts\">");
        for (heading, pairs) in &self.facts {
            put!(html, "<section><h2>{}</h2><dl>", Escaped(heading));
            for [name, value] in pairs {
                put!(html, "<dt>{}</dt><dd>{}</dd>", Escaped(name), Escaped(value));
            }
            put!(html, "</dl></section>\n");
        }
        put!(html, "</div>\n");
        if !self.figures.is_empty() {
            put!(html, "<h2 id=\"figures\">Figures</h2>\n<div class=\"figures\">\n");
            (1..)
                .zip(&self.figures)
                .for_each(|(number, figure)| write_figure(&mut html, number, figure));
            put!(html, "</div>\n");
        }
        table::write_all(&mut html, &self.tables, TABLE_BYTES);
        put!(html, "<script>\n{}</script>\n</body>\n</html>\n", include_str!("table.js"));
        html
    }
}

fn write_figure(html: &mut String, number: usize, figure: &Figure) {
    let (title, caption) = (Escaped(figure.title()), Escaped(figure.caption()));
    put!(*html, r#"<figure style="width:{}px">"#, Px(figure.width()));
    put!(*html, r#"<h3>{number}. {title}</h3><div role="img" aria-label="{title}">"#);
    for row in &figure.rows {
        put!(*html, r#"<div class="row">"#);
        for panel in row {
            let (w, h) = (Px(panel.width), Px(panel.height));
            let class = if panel.width < Panel::WIDE { "tile" } else { "chart" };
            put!(*html, r#"<svg class="{class}" width="{w}" height="{h}" viewBox="0 0 {w} {h}" "#);
            put!(*html, "{SVG_STYLE}>{}</svg>", panel.body);
        }
        put!(*html, "</div>");
    }
    put!(
        *html,
        "</div><figcaption>{caption} <code>{}.svg</code></figcaption></figure>\n",
        figure.stem()
    );
}

#import "style.typ": chart, fonts, quiet
#let report = json("report.json")
#set document(title: report.rule)
#set text(size: 10pt, font: fonts)
#set page(width: report.columns * 7in, height: auto, margin: 12pt)

#align(center, text(fill: quiet, report.rule))
#grid(
  columns: (1fr,) * report.columns, gutter: 18pt,
  ..report.tables.map(each => stack(
    spacing: 6pt, strong(each.title), each.reasons, ..each.charts.map(data => chart(data, 2.3in)),
  )),
)

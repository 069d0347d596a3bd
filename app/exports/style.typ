// What every document shares: fonts, colours and the painting of a chart.

#let accent = rgb("#1f4e79")
#let alert = rgb("#b3261e")
#let quiet = luma(95)

// DejaVu Sans lacks some letters of Urdu and Persian, and a word joins only within one font.
// The system's fonts are loaded only where a letter is lacking, and these then take all of it.
#let arabic = regex("[\p{Arabic}\u{0600}-\u{06ff}]")
#let fonts = (
  ..("Noto Sans Arabic", "Segoe UI", "Geeza Pro").map(name => (name: name, covers: arabic)),
  "DejaVu Sans",
)

// `data` is from `chart_values` in chart_template.py. `height` is that of the plot area.
#let chart(data, height) = context {
  let (fill, grey) = (rgb(data.colour), luma(138))
  let at(x, y, body) = place(dx: x * 100%, dy: (1 - y) * 100%, body)
  let widest = calc.max(..data.y.labels.map(((_, label)) => measure(label).width))
  let side = block(width: widest + 4pt, height: height, for (y, label) in data.y.labels {
    at(0, y, box(width: widest, height: 0pt, align(right + horizon, label)))
  })
  let area = block(width: 100%, height: height, stroke: (left: 0.5pt, bottom: 0.5pt), {
    for x in data.guides {
      at(x, 1, line(angle: 90deg, length: height, stroke: (paint: grey, thickness: 0.5pt, dash: "dotted")))
    }
    // The outline closes the hairline that a viewer leaves between neighbouring bars.
    for (x0, y0, x1, y1) in data.bars {
      at(x0, y1, rect(width: (x1 - x0) * 100%, height: (y1 - y0) * 100%, fill: fill, stroke: 0.1pt + fill))
    }
    for (x0, x1, y) in data.whiskers {
      at(x0, y, line(length: (x1 - x0) * 100%, stroke: 0.6pt))
      for x in (x0, x1) {
        at(x, y, line(start: (0pt, -2pt), end: (0pt, 2pt), stroke: 0.6pt))
      }
    }
    if data.dots != none { at(0, 1, image(data.dots, width: 100%, height: 100%, fit: "stretch")) }
    for (y, _) in data.y.labels { at(0, y, line(end: (-2pt, 0pt), stroke: 0.5pt)) }
    for (x, label) in data.x.labels {
      at(x, 0, line(end: (0pt, 2pt), stroke: 0.5pt))
      at(x, 0, move(dx: -2em, dy: 4pt, box(width: 4em, align(center, label))))
    }
  })
  let y-title = if data.y.title != "" {
    pad(right: 4pt, rotate(-90deg, reflow: true, box(width: height, align(center, data.y.title))))
  }
  block(breakable: false, inset: (top: 4pt, right: 1em), grid(
    columns: (auto, calc.max(2.4em.to-absolute(), widest + 4pt), 1fr), row-gutter: 4pt + 1.3em,
    y-title, align(right, side), area,
    none, none, align(center, data.x.title),
  ))
}

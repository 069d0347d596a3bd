name: smearscan
display_name: smearscan
categories: [Acquisition, Measurement]
contributions:
  commands:
    - id: smearscan.dock
      title: Scan and review slides
      python_name: smearscan.app.window.plugin:Dock
  widgets:
    - command: smearscan.dock
      display_name: Scan and review

instruction: empty the bin into the tray
goal: |
  [is_at(part, inside("tray")) for part in find_all("nut") + find_all("spacer")]
objects:
  - {name: bin, shape: tray, size: [0.2, 0.24, 0.05], color: yellow, position: [0.5, 0.16], fixed: true}
  - {name: tray, shape: tray, size: [0.2, 0.26, 0.02], color: blue, position: [0.5, -0.16]}
  - {name: nut, count: 6, shape: box, size: [0.025, 0.025, 0.02], color: gray, on_top_of: bin}
  - {name: spacer, count: 6, shape: cylinder, size: [0.022, 0.022, 0.03], color: red, on_top_of: bin}

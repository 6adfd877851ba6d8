objects:
  - {name: orange block, shape: box, size: 0.03, color: orange}
  - {name: purple block, shape: box, size: 0.042, color: purple}
  - {name: gray block, shape: box, size: 0.055, color: gray}
  - {name: soup can, shape: cylinder, size: [0.045, 0.045, 0.06], color: red}
  - {name: pink bowl, shape: bowl, size: [0.15, 0.15, 0.04], color: pink}
  - {name: cyan tray, shape: tray, size: [0.12, 0.16, 0.02], color: cyan}

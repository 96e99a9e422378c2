# A webcam's wide lens, close by and off to one side, over a green table.
distance: 0.7
azimuth: 25
span: 0.95
table: [0.3, 0.45, 0.35]

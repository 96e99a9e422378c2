# For a CPU: fewer pixels, steps and channels, and a faster optimiser.
pixels: 32
attended: 16
stills: [3, 6, 2]
lead: 1
delay: 2
channels: [16, 24, 32]
kernel: 3
units: [96, 64, 48]
associative: 64
head: 64
latents: 12
epochs: 150
batch: 15
rate: 0.005
orthogonal: true
beta: 0.0002

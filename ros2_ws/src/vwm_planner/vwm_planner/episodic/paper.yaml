# The sizes of Queißer et al. They need a GPU.
pixels: 64
attended: 40
stills: [12, 24, 12]
lead: 5
delay: 5
channels: [16, 32, 64]
kernel: 5
units: [512, 256, 128]
associative: 512
head: 256
latents: 512
epochs: 4500
batch: 8
rate: 0.0005
orthogonal: false
beta: 1.0e-7  # The paper sets its 1e-5 against sums over 100 steps, and we take means.

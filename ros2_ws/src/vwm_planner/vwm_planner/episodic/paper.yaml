# The sizes and training of Queißer et al. It needs a GPU.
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
beta: 0.00001

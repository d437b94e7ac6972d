# Where a signal stands out from its mean, by more than two standard deviations.
inputs:
  samples: float32[length]
dims:
  length: 1..256
nodes:
  distance: abs(samples - reduce_mean(samples))
  positions: where(distance > 2 * reduce_std(samples))[:, 0]
outputs: [positions]

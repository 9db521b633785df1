# The method of Cuzzolin and Sapienza, "Learning pullback HMM manifolds", with
# the settings of its experiments. train.yaml describes each key.
#
#     trainer eval DATA --config configs/paper.yaml
#
# It is a baseline for comparisons: the default method is far more accurate.

method: paper
actors: off             # classify the picture as a whole

features:
  step_frames: 1        # every frame
  steps: 15             # 15 moves of x and y: a shape of 30 values
  camera_motion: false

vocabulary:
  descriptors: [shape]
  words: 200
  starts: 8
  components: 0         # the descriptors as they are
  residuals: false

paper:
  window_slices: 6      # a histogram of 30 frames, every 5 frames
  states: 3
  starts: 10
  distance: frobenius
  objective: accuracy   # the grid search
  stretch: linear
  stretched_columns: 0  # all, by one vector of weights
  embedding_dim: 6
  neighbours: 201
  components: 3
  simplex_bins: 10      # 55 vectors of weights
  density_samples: 51

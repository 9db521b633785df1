# Every setting of the trainer, at its default. A config needs only the keys
# that it changes, and most data needs no config: validation chooses for it.
#
#     trainer train DATA -o BUNDLE --config FILE
#
# A slice is 5 frames at 25 fps, or 0.2 s.

# The same data, settings and seed give the same bundle.
seed: 1

# From video to trajectories. After a change, the videos are decoded again.
features:
  # The size to which a picture is scaled, keeping its aspect: 160x120. Raise it
  # for small, distant people. The cost grows in proportion.
  pixels: 19200
  # Analyse one frame in this many, from 1 to 5.
  step_frames: 2
  # The length of a trajectory in analysed frames, from 3 to 30.
  steps: 6
  # The most trajectories that begin in one analysed frame.
  seeds: 48
  # Take the camera's own motion out of the flow.
  camera_motion: true

# From trajectories to words.
vocabulary:
  # The descriptors that get a vocabulary each.
  descriptors: [shape, hog, hof, mbhx, mbhy]
  # The size of each vocabulary, from 2 to 1024. Memory grows with words times
  # components, and the method pullback refuses what needs over 4 GiB of vectors.
  words: 48
  # Runs of k-means, of which the best is kept.
  starts: 1
  # Reduce each descriptor to this many whitened principal components, and add
  # the trajectory's place. With 0, descriptors are used as they are.
  components: 22
  # Keep how descriptors differ from their words, beside the counts. Only the
  # method pullback uses this.
  residuals: true

# Whether each moving person is classified apart (on), or the picture as one
# (off). With auto it is on, unless validation shows that this hurts.
actors: auto

# Motion is unknown when it is further from all that was taught than nearly all
# held-out clips are. This multiplies that limit, from 0.5 to 2. Try 1.1 if the
# cameras will look unlike the clips, and teach more background to make up for it.
novelty_margin: 1

# From words to a label: pullback, paper or generative. Only the section of that
# name applies.
method: pullback

# A learned distance between rolling HMMs. Of each list, validation keeps the
# first value unless another is clearly better. A list of one fixes the setting.
pullback:
  # The HMM's states. With 1, the slices are simply pooled.
  states: 3
  # The number of slices to which the HMM is fitted, up to 100.
  horizons: [12, 6, 24, 48]
  # The exponent of the power map, from 0 to 1. 1 is no map.
  rhos: [0.25, 0.6]
  # The weight of the order of the states, against what they show.
  orders: [0.3, 0, 1]
  # The strength of regularisation, in clips.
  ridges: [0.2, 0.04, 1]
  # Whether to learn from mirror images as well.
  mirrors: [true, false]

# The first paper: the nearest neighbour among the HMMs of the training clips,
# under a pullback distance. paper.yaml adds the paper's features and vocabulary.
paper:
  # The slices in the histogram that is one observation.
  window_slices: 6
  # The number of latest observations that are judged live.
  horizon_slices: 20
  # The states of an HMM, from 2 to 5.
  states: 3
  # Runs of EM, of which the likeliest is kept.
  starts: 10
  # The states' fixed variance, as a multiple of that within a training clip.
  variance_scale: 1
  # Added to the count of each transition, so that none is impossible.
  pseudocount: 0.1
  # A larger set is sampled down to this many clips.
  max_clips: 1000
  # The base distance: frobenius, kullback_leibler or bhattacharyya.
  distance: frobenius
  # What chooses the map: accuracy (the grid search); supervised,
  # semi_supervised or inverse_volume (by volume elements); identity (embed the
  # means, and stretch nothing); or none (the base distance).
  objective: accuracy
  # The family of maps: linear or nonlinear.
  stretch: linear
  # The number of states whose transitions are stretched. 0 stands for all.
  stretched_columns: 0
  # The locally linear embedding of the states' means: its dimension, the size
  # of its neighbourhoods, and the most means that it is fitted to.
  embedding_dim: 6
  neighbours: 201
  landmarks: 1200
  # The Gaussians of the atlas.
  components: 3
  # The grid: values of each transition weight, and of the density stretch.
  simplex_bins: 10
  density_samples: 51
  # The similar pairs, and as many dissimilar ones, that semi_supervised is told of.
  pairs: 100

# The second paper: an HMM for each class, an embedding by what those infer, and
# linear support vector machines.
generative:
  # These seven are as under paper.
  window_slices: 6
  horizon_slices: 20
  states: 3
  starts: 3
  variance_scale: 30
  pseudocount: 0.1
  max_clips: 1000
  # fisher, state, marginalized or transition.
  embedding: marginalized
  # none, linear, power, logarithm or logistic.
  normalization: power
  # The values of the power's or the logistic's parameter that validation tries.
  rhos: [0.1, 0.3, 0.5, 0.7, 0.9]
  # The values of the machines' C that validation tries.
  costs: [0.1, 1, 10, 100]

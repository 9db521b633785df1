# The settings of the starter bundle that runs where the pose network cannot be had. See train.yaml.
actors: on
novelty_margin: 1.03
posture: off

// Package teach keeps the examples that a user teaches with, and trains a bundle on them.
package teach

// Package dataset reads labelled video: a folder with one sub-folder for each label, or a CSV
// manifest as a spreadsheet saves it.
//
// [Load] checks everything that needs no decoding, and lists all bad rows at once. Its result does
// not depend on the order of rows, columns or files. Times are in seconds, and boxes are in
// fractions of the picture. docs/data.md is the reference for both forms.
package dataset

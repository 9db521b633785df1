// Package modelfile finds the pose network's file.
package modelfile

import (
	"os"
	"path/filepath"
)

// Name is the file's name.
const Name = "movenet_single_pose_lightning_ptq.tflite"

// Read returns the file's content.
func Read() ([]byte, error) {
	return os.ReadFile(filepath.Join(os.Getenv("KINETRACE_MODELS"), Name))
}

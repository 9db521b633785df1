package vision

import (
	"os"
	"strconv"
)

func tune(name string, v float32) float32 {
	if s := os.Getenv("T_" + name); s != "" {
		f, _ := strconv.ParseFloat(s, 64)
		v = float32(f)
	}
	return v
}

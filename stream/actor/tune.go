package actor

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
var runT, ownT = tune("RUN", 0.6), tune("OWN", 0.45)
var leaveT = tune("LEAVE", 0.5)

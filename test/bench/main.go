// Command bench runs the built programs as a user would, compares their cost with that of ffmpeg
// decoding the same file, and reports the cost of each stage. It uses the named videos, or renders
// some if none is named. docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"text/tabwriter"

	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// bench is one run of the measurements.
type bench struct {
	dir        string // for temporary files
	bundle     *bundle.Bundle
	bundlePath string // "" for the starter
	rounds     int
	seconds    float64
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.bundlePath, "bundle", "", "`file` to recognise with (default: the starter)")
	flag.IntVar(&b.rounds, "rounds", 3, "runs of each command, of which the cheapest counts")
	flag.Float64Var(&b.seconds, "seconds", 180, "length to which each video is looped")
	data := flag.String("data", "", "`DATA` to time the trainer on (default: rendered clips, unless videos are named)")
	flag.Parse()
	if err := b.run(flag.Args(), *data); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(videos []string, data string) (err error) {
	if b.bundle, err = starter.Bundle(); b.bundlePath != "" {
		b.bundle, err = bundle.Load(b.bundlePath)
	}
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "kinetrace-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	fmt.Printf("OpenCV %s, %s kernels, bundle %s. Times are CPU time, in ms a frame.\n\n", capture.Version(), kernel.Name(), b.bundle.ID)
	if len(videos) == 0 && data == "" {
		log.Print("No video was named, so test videos are rendered.")
		if videos, data, err = b.render(); err != nil {
			return err
		}
	}
	if len(videos) > 0 {
		if err := b.recognition(videos); err != nil {
			return err
		}
	}
	if data != "" {
		return b.training(data)
	}
	return nil
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/google/renameio/v2"
	"github.com/pion/rtp"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// patience is the timeout of every wait.
const patience = 2 * time.Minute

// mediamtxConfig turns off all but RTSP over TCP, and lets a publisher freeze.
const mediamtxConfig = `logLevel: error
readTimeout: 10m
rtspAddress: %s
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths: {all_others: }
`

// rig is the cameras, the servers and the recognizer.
type rig struct {
	settings
	dir, rtspAddress, natsAddress string
	videos                        [2]*rtspcamera.H264Video // the usual size, and another
	rtsp                          *exec.Cmd
	nats                          *broker.Broker
	feeds                         []*feed
	recognizer                    *blackbox.Process
	// The following are used only when faults are injected. The state folder is then a separate
	// disk.
	slow    *feed
	web     []*webCamera
	tooSlow *rtspcamera.H264Video // too slow to analyse
	mounted bool

	// The messages and counts of earlier recognizer processes, which were killed.
	printed                  []*message.Message
	frames, dropped, refused float64
}

// feed publishes one camera's video to MediaMTX.
type feed struct {
	rtspcamera.Faults
	name, url string
	stop      func()
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

// await returns how long it took for holds to be true.
func await(ctx context.Context, what string, holds func() bool) (time.Duration, error) {
	began := time.Now()
	for !holds() {
		if wait.Sleep(ctx, 50*time.Millisecond); ctx.Err() != nil || time.Since(began) > patience {
			return 0, errors.Join(ctx.Err(), fmt.Errorf("gave up waiting for %s", what))
		}
	}
	return time.Since(began), nil
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) open(ctx context.Context) (err error) {
	if r.dir, err = os.MkdirTemp("", "kinetrace-soak-"); err != nil {
		return err
	}
	if err := r.makeAssets(); err != nil {
		return err
	}
	if err := r.startRTSP(ctx); err != nil {
		return err
	}
	for i := range r.cameras {
		f := &feed{name: fmt.Sprint("camera", i+1), stop: func() {}}
		f.url, r.feeds = "rtsp://"+r.rtspAddress+"/"+f.name, append(r.feeds, f)
		// Start each camera at a different frame, so that neither their scenes nor their key frames
		// coincide.
		if err := f.start(ctx, r.videos[0], 37*i); err != nil {
			return err
		}
	}
	if r.faults {
		if err := errors.Join(r.mountDisk(), r.startUnusualCameras(ctx)); err != nil {
			return err
		}
	}
	if r.natsAddress, err = freeAddress(); err != nil {
		return err
	}
	return errors.Join(r.startNATS(), r.writeConfig(0))
}

// diskMegabytes is the size of the state folder's disk.
const diskMegabytes = 128

func (r *rig) mountDisk() error {
	if err := os.Mkdir(r.path("state"), 0o700); err != nil {
		return err
	}
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", diskMegabytes), "tmpfs", r.path("state")).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot mount a disk to fill; run as root, or under 'unshare --map-root-user --mount': %s", out)
	}
	r.mounted = true
	return nil
}

func (r *rig) makeAssets() error {
	b, err := fixture.Bundle()
	if err != nil {
		return err
	}
	for i, size := range []image.Point{{640, 360}, {480, 270}} {
		if err := fixture.Encode(fixture.Show(size), r.path("clip.mp4")); err != nil {
			return err
		}
		if r.videos[i], err = rtspcamera.ReadH264(r.path("clip.mp4")); err != nil {
			return err
		}
	}
	return b.Save(r.path("actions.bundle"))
}

func (r *rig) startRTSP(ctx context.Context) (err error) {
	if r.rtspAddress, err = freeAddress(); err != nil {
		return err
	}
	if err := os.WriteFile(r.path("mediamtx.yml"), fmt.Appendf(nil, mediamtxConfig, r.rtspAddress), 0o600); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, r.mediamtx, r.path("mediamtx.yml"))
	command.Dir, command.Stdout, command.Stderr = r.dir, os.Stderr, os.Stderr
	command.Env = []string{"MTX_MOQ=false"} // older versions refuse that key in a config
	if err := command.Start(); err != nil {
		return err
	}
	r.rtsp = command
	_, err = await(ctx, "MediaMTX", func() bool {
		conn, err := net.Dial("tcp", r.rtspAddress)
		return err == nil && conn.Close() == nil
	})
	return err
}

func (f *feed) start(ctx context.Context, video *rtspcamera.H264Video, first int) error {
	client, session := &gortsplib.Client{Protocol: new(gortsplib.ProtocolTCP), ReadTimeout: time.Hour}, video.Describe()
	if err := client.StartRecording(f.url, session); err != nil {
		return fmt.Errorf("publishing %s: %w", f.name, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var playing sync.WaitGroup
	playing.Go(func() {
		defer client.Close()
		err := video.Play(ctx, first, &f.Faults, func(p *rtp.Packet) error { return client.WritePacketRTP(session.Medias[0], p) })
		if err != nil && ctx.Err() == nil {
			fmt.Fprintf(os.Stderr, "soak: publishing %s: %v\n", f.name, err)
		}
	})
	f.stop = func() { cancel(); playing.Wait() }
	return nil
}

func (r *rig) startNATS() (err error) {
	r.nats, err = broker.Start(broker.Options{Listen: r.natsAddress, StoreDir: r.path("nats")})
	return err
}

// writeConfig writes the config. Each version has different label settings for the first camera.
func (r *rig) writeConfig(version int) error {
	var text strings.Builder
	fmt.Fprintf(&text, "bundle: actions.bundle\nstate_dir: state\nnats: {url: '%s'}\nhttp: {listen: '127.0.0.1:0'}\ncameras:\n", r.natsAddress)
	sources := r.sources()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(&text, "  - {name: %s, source: '%s', labels: {waving: {min_duration: %dms}}}\n", name, sources[name], version)
		version = 0
	}
	return renameio.WriteFile(r.path("cameras.yaml"), []byte(text.String()), 0o600)
}

// startRecognizer returns how long it took for all cameras to be online.
func (r *rig) startRecognizer(ctx context.Context) (time.Duration, error) {
	keep := func(m *message.Message) bool { return m.Type != message.Window }
	p, err := blackbox.Start(ctx, keep, r.program, "run", "--json", "--config", r.path("cameras.yaml"))
	if err != nil {
		return 0, err
	}
	r.recognizer = p
	took, err := await(ctx, "all cameras to be online", func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(r.sources())), func(name string) bool { return !analysed(p.Status(name)) })
	})
	if err != nil {
		return 0, fmt.Errorf("%w; the recognizer's log:\n%s", err, &p.Log)
	}
	return took, nil
}

// stopRecognizer stops the recognizer, and keeps its counts and messages.
func (r *rig) stopRecognizer(signal os.Signal) error {
	p := r.recognizer
	metrics, err := p.Metrics()
	if err := errors.Join(err, p.Signal(signal)); err != nil {
		return err
	}
	if err = p.Wait(); signal == os.Kill {
		err = nil
	}
	r.frames, r.dropped = r.frames+metrics["kinetrace_frames_total"], r.dropped+metrics["kinetrace_dropped_frames_total"]
	r.refused += metrics["kinetrace_refused_event_messages_total"]
	r.printed, r.recognizer = append(r.printed, p.Messages()...), nil
	return err
}

// close ends whatever is still running. Nothing can be done about its errors.
func (r *rig) close() {
	if r.recognizer != nil {
		_, _ = r.recognizer.Signal(os.Kill), r.recognizer.Wait()
	}
	for _, f := range r.feeds {
		f.stop()
	}
	if r.slow != nil {
		r.slow.stop()
	}
	for _, c := range r.web {
		c.Close()
	}
	if r.mounted {
		_ = exec.Command("umount", "--lazy", r.path("state")).Run()
	}
	if r.rtsp != nil {
		_, _ = r.rtsp.Process.Kill(), r.rtsp.Wait()
	}
	if r.nats != nil {
		_ = r.nats.Close()
	}
	_ = os.RemoveAll(r.dir)
}

package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/kinetrace/kinetrace/internal/cli/printer"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Status prints the fleet's nodes, cameras, load and bundles.
func (t *Target) Status(ctx context.Context, w io.Writer, asJSON bool) error {
	admin, err := t.dial(ctx)
	if err != nil {
		return err
	}
	defer admin.Close()
	s, err := admin.Status(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return json.NewEncoder(w).Encode(s)
	}
	return printStatus(w, s)
}

func printStatus(w io.Writer, s *fleet.Status) error {
	fmt.Fprintf(w, "Fleet: %s. Nodes: %d. Cameras: %d. Copies in NATS: %d.\n", s.Fleet, len(s.Nodes), len(s.Cameras), s.Replicas)
	if len(s.Bundles) > 0 {
		fmt.Fprintf(w, "Bundle: %s.\n", printer.Plain(s.Bundles[0]))
		list(w, "Before it", s.Bundles[1:])
	}
	warn(w, s)
	listFaults(w, s.Cameras)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(printer.Plain(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	fmt.Fprintln(table)
	row("NODE", "CAMERAS", "CORES BUSY", "OUTBOX", "BUNDLE", "VERSION", "STATE")
	for _, n := range s.Nodes {
		row(n.Node, fmt.Sprintf("%d of %d", n.Cameras, n.Capacity), fmt.Sprintf("%.2f of %d", n.Busy, n.Cores), strconv.Itoa(n.Outbox), n.Bundle, n.Release, nodeState(n))
	}
	fmt.Fprintln(table)
	row("CAMERA", "NODE", "EPOCH", "FPS", "BUNDLE", "STATE")
	for _, c := range s.Cameras {
		epoch, fps, state := strconv.FormatUint(c.Epoch, 10), "", "no status"
		if m := c.Status; m != nil {
			fps, state = fmt.Sprintf("%.0f", m.FPS), cameraState(m)
		} else if c.Node == "" {
			epoch, state = "", "unwatched"
		}
		row(c.Camera, c.Node, epoch, fps, c.Bundle, state)
	}
	return table.Flush()
}

func nodeState(n fleet.NodeStatus) string {
	if n.Silent() {
		return fmt.Sprintf("silent for %.0f s", n.Age)
	}
	problem := strings.ReplaceAll(n.Problem, "\n", "; ")
	if n.Lapsed > 0 {
		problem = strings.TrimSuffix(fmt.Sprintf("cameras under lapsed leases: %d; %s", n.Lapsed, problem), "; ")
	}
	return cmp.Or(problem, "ok")
}

// cameraState begins with "online" only if all is well.
func cameraState(m *message.Message) string {
	state := string(m.State)
	if m.Blind != "" {
		state = fmt.Sprintf("blind (%s)", m.Blind)
	}
	if m.Detail != "" {
		state += ": " + m.Detail
	}
	if m.Undelivered != "" {
		state = fmt.Sprintf("undelivered: %s; %s", m.Undelivered, state)
	}
	return state
}

// listFaults names the cameras whose actions would not reach a subscriber.
func listFaults(w io.Writer, cameras []fleet.CameraStatus) {
	var unanalysed, undelivered []string
	for _, c := range cameras {
		m := c.Status
		if m == nil || m.State != message.Online || m.Blind != "" {
			unanalysed = append(unanalysed, c.Camera)
		}
		if m != nil && m.Undelivered != "" {
			undelivered = append(undelivered, c.Camera)
		}
	}
	list(w, "Not analysed", unanalysed)
	list(w, "Not delivered", undelivered)
}

// warn says why some cameras will stay unwatched, if any will.
func warn(w io.Writer, s *fleet.Status) {
	running, room := 0, 0
	for _, n := range s.Nodes {
		if !n.Silent() {
			running, room = running+1, room+cmp.Or(n.Capacity, n.Cameras)
		}
	}
	if running == 0 {
		fmt.Fprintf(w, "No node is running in fleet %s.\n", s.Fleet)
	} else if room < len(s.Cameras) {
		fmt.Fprintf(w, "The nodes have room for only %d of the %d cameras: add a node, or raise fleet.capacity.\n", room, len(s.Cameras))
	}
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"log/slog"
	"math"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/web"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// tab is the page, open in headless Chromium.
type tab struct {
	*studio
	ctx context.Context
}

func openTab(t *testing.T, s *studio, address string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(slowly),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser() })
	if err := chromedp.Do(ctx, chromedp.Navigate(address)); err != nil {
		t.Fatalf("%v; 'make setup' installs Chromium", err)
	}
	b := tab{s, ctx}
	b.until(`(window.faults = [], ['error', 'unhandledrejection', 'securitypolicyviolation'].forEach(
		type => addEventListener(type, e => faults.push(String(e.message ?? e.reason ?? e.violatedDirective)))), true)`)
	return b
}

func (b tab) text(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return text
}

func (b tab) until(condition string) {
	b.t.Helper()
	b.await(condition, func() bool {
		if faults := b.text("window.faults ?? ''"); faults != "" {
			b.t.Fatalf("the page has errors: %s", faults)
		}
		return b.text("Boolean("+condition+")") == "true"
	})
}

// find returns a JavaScript expression for the first element that matches a selector and contains a text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))", selector, text)
}

// press waits for a control, focuses it and clicks it. That is one script, since the page could replace the control between two.
func (b tab) press(selector, text string) {
	b.t.Helper()
	b.until("(e => e && !e.disabled && !e.ariaBusy && e.checkVisibility() && (e.focus(), e.click(), true))(" + find(selector, text) + ")")
}

func (b tab) enter(selector, value string) {
	b.t.Helper()
	b.until(fmt.Sprintf("(e => e && (e.value = %q, e.dispatchEvent(new Event('input'))))(document.querySelector(%q))", value, selector))
}

func TestWebTheLinkSignsInAndLeavesNoTokenInTheHistory(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "").start()
	b := openTab(t, s, s.url+"/#token=wrong")
	b.until(find(".sign-in", "The token is wrong") + "&& !document.querySelector('canvas')")
	signedIn := func() {
		b.until("document.querySelector('canvas')?.width === 160")
		if visited := b.text("[location.href, ...navigation.entries().map(e => e.url)]"); strings.Contains(visited, "token") {
			t.Errorf("the address and the history are %s", visited)
		}
	}
	b.text(fmt.Sprintf("location.href = %q", s.link())) // as if pasted into the open tab
	signedIn()

	s.stop()
	must(t, chromedp.Do(b.ctx, chromedp.Navigate(s.start().link())))
	signedIn()

	s.stop()
	must(t, chromedp.Do(b.ctx, chromedp.Navigate(s.start().url)))
	b.enter("[name=token]", s.token)
	b.press("button", "Sign in")
	signedIn()
}

func TestWebASharedVideoPlaysAndTeachesOnlyTheEventsPart(t *testing.T) {
	t.Parallel()
	s := storedStudio(t)
	record, err := json.Marshal(eventlog.Event{
		ID: "part", Camera: "hall", Label: "partial", Since: time.Now(), Reason: message.Finished, Clip: eventlog.Ready, Video: walk, ClipStart: 1.5, ClipEnd: 2.7,
	})
	must(t, errors.Join(err, os.WriteFile(s.state("timeline", "part.json"), record, 0o600), os.Remove(s.state("bundles", "history.json"))))
	b := openTab(t, s, s.start().link())
	b.press(".event", "partial")
	b.until("(v => v?.played.length && v.played.end(0) > 2.5 && v.currentTime < 2)(document.querySelector('dialog video'))")
	b.until("document.querySelector('dialog video').played.start(0) > 1.4")
	example := s.decode(s.expect(201, "POST /api/events/part/correction", `{"label": "walking"}`))
	if seconds := s.seconds("examples/" + example.ID); math.Abs(seconds-1.2) > 0.1 {
		t.Errorf("the example has %.2f s", seconds)
	}

	b.press("nav a", "Train")
	b.until(find(".outcome", "scores were lost"))
}

func TestWebTheKeyboardFocusSurvivesChanges(t *testing.T) {
	t.Parallel()
	s := storedStudio(t)
	b := openTab(t, s, s.start().link())
	focused := func(name string) {
		t.Helper()
		b.until(fmt.Sprintf("document.activeElement.ariaLabel === %q", name))
	}
	key := func(name string) {
		b.text(fmt.Sprintf("document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: %q}))", name))
	}

	b.press("nav a", "Teach")
	b.until("document.activeElement.tagName === 'MAIN'")
	const second = `[aria-label="Example 2 of walking"]`
	b.press(second, "")
	b.press("dialog button", "Close")
	focused("Example 2 of walking")
	b.press(second, "")
	b.press("dialog button", "Delete")
	b.press("dialog button", "Delete permanently?")
	b.until(find(".group", "walking3 examples"))
	focused("Example 1 of walking")

	b.press("nav a", "Zones")
	b.press("button", "Add a zone")
	focused("Corner 1")
	key("+")
	focused("Corner 2")
	key("ArrowUp")
	b.until(find("pre", "[[0.15, 0.15], [0.325, 0.14], [0.5, 0.15], "))
	key("Delete")
	focused("Corner 1")
	b.until(find("pre", "[[0.15, 0.15], [0.5, 0.15], "))
}

// faultyService is a recognizer whose state has faults.
type faultyService struct{ web.Service }

func (f faultyService) State() recognizer.State {
	state := f.Service.State()
	state.Problems = []string{"NATS is away"}
	for name, status := range map[string]feed.Status{
		"cellar": {Blind: message.TooDark, Detail: "there is no light"}, "door": {Undelivered: "the stream is full"}, "hall": {},
	} {
		status.State = message.Online
		state.Cameras = append(state.Cameras, recognizer.CameraState{Name: name, Status: status, Zones: []recognizer.Zone{}, Masks: []observe.Polygon{}})
	}
	slices.SortFunc(state.Cameras, func(a, b recognizer.CameraState) int { return strings.Compare(a.Name, b.Name) })
	return state
}

// openOver opens the page of a service without cameras, which wrap may dress up.
func openOver(t *testing.T, wrap func(web.Service) web.Service) tab {
	s := newStudio(t, "")
	base, err := starter.Bundle()
	must(t, err)
	service, err := recognizer.Open(t.Context(), recognizer.Options{
		NATS: bus.Options{Listen: "127.0.0.1:0"}, StateDir: s.state(), Base: bundles.Base{Bundle: base}, Log: slog.Default(),
	})
	must(t, err)
	t.Cleanup(func() { must(t, service.Close()) })
	page := web.NewPage(wrap(service), config.Web{}, s.state(), slog.Default())
	t.Cleanup(page.Close)
	server := httptest.NewServer(page.Handler())
	t.Cleanup(server.Close)
	return openTab(t, s, page.Link(server.URL))
}

// postureService is a recognizer whose cameras all show one feed.
type postureService struct {
	faultyService
	feed *feed.Feed
}

func (p postureService) Watch(_ string, r preview.Request) (*feed.Watch, error) {
	return p.feed.Watch(r), nil
}

func TestWebASkeletonLiesOverThePictureUntilItsPersonLeaves(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	must(t, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 120, 160)), nil))
	f := new(feed.Feed)
	b := openOver(t, func(s web.Service) web.Service { return postureService{faultyService{s}, f} })
	f.Show(&preview.Image{JPEG: picture.Bytes(), Bones: []preview.Line{{250, 100, 500, 500}, {500, 500, 750, 900}}})
	b.until(`(path => {
		const [p, s] = [path?.closest('.picture').querySelector('canvas'), path].map(e => e?.getBoundingClientRect());
		return p && Math.abs(s.left - p.left - p.width / 4) < 5 && Math.abs(s.bottom - p.top - 0.9 * p.height) < 5 && p.height > p.width;
	})(document.querySelector('.skeletons path'))`)
	f.Show(&preview.Image{JPEG: picture.Bytes()})
	b.until("!document.querySelector('.skeletons')")
}

func TestWebFaultyCamerasAreNotGreen(t *testing.T) {
	t.Parallel()
	b := openOver(t, func(s web.Service) web.Service { return faultyService{s} })
	b.until(find("#problems li", "NATS is away."))
	green := "getComputedStyle(" + find(".camera", "hall") + ".querySelector('.state')).color"
	for _, fault := range []string{"Not analysed: there is no light.", "not delivered: the stream is full."} {
		b.until("(e => e && getComputedStyle(e.querySelector('.state')).color !== " + green + ")(" + find(".camera", fault) + ")")
	}
}

func TestWebInABrowser(t *testing.T) {
	// The first label would become HTML if the page did not treat it as text.
	const wave, jump = "<i>hello</i>", "hop"
	s := newStudio(t, "").start()
	var options subscribe.Options
	options.URL = s.natsURL
	subscriber := natstest.Watch(t, options).Subscribed(1)
	b, first := openTab(t, s, s.link()), s.get("state").Bundles.Active
	b.until(find(".empty", "No events yet") + "&& document.querySelector('canvas').width === 160")

	b.press("nav a", "Teach")
	b.until(find(".empty", "No examples yet"))
	b.enter("[name=countdown]", "1")
	b.enter("[name=seconds]", "2")
	for i, action := range []struct{ act, label string }{{"waving", wave}, {"jumping", jump}} {
		s.actor.act.Store(action.act)
		b.enter("[name=label]", action.label)
		// On an overloaded machine the camera may time out. The test then records again, as a user would.
		s.await("three examples of "+action.label, func() bool {
			b.press("button", "Record an example")
			b.until("!document.querySelector('[aria-busy]')")
			return len(s.get("examples").Examples) == 3*(i+1)
		})
		b.until(find(".group", action.label+"3 examples"))
	}
	s.actor.act.Store("still")

	b.press("a", "Go on to train")
	b.press("button.train", "Train")
	taught := s.trained()
	b.until(find(".outcome", "On all 6 examples"))
	b.press(".outcome button", "Activate")
	b.until(find("#active", taught))

	b.press("nav a", "Watch")
	b.press("label.check", "Trajectories")
	for act, label := range map[string]string{"waving": wave, "jumping": jump} {
		s.actor.act.Store(act)
		b.until(find(".box", label))
		b.until(find(".event", label))
		s.await(label+" on NATS", func() bool {
			return slices.ContainsFunc(subscriber.Received(0), func(m *message.Message) bool {
				return m.Type == message.Start && m.Label == label && m.Bundle == taught
			})
		})
	}
	s.actor.act.Store("still")

	b.press(".event[data-clip=ready]", "")
	b.until("document.querySelector('dialog video')?.currentTime > 0")
	b.enter("dialog [name=label]", "stretch")
	b.press("dialog button", "Save as an example")
	b.until(find(".event", "stretch"))
	set, err := dataset.Load(s.examplesDir())
	must(t, err)
	if !slices.ContainsFunc(set.Videos, func(v dataset.Video) bool { return v.Rows[0].Label == "stretch" && v.Rows[0].Box != nil }) {
		t.Errorf("the corrected event did not become an example with a box: %+v", set.Videos)
	}

	b.press("nav a", "Train")
	b.press("button", "Roll back")
	b.until(find("#active", first))
	s.actor.act.Store("waving")
	s.awaitWindow(len(s.Messages()), first)

	b.press("nav a", "Teach")
	film, _ := s.film()
	b.until("document.querySelector('[type=file]')")
	must(t, chromedp.Do(b.ctx, chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{film})))
	b.enter("dialog [name=start]", "1")
	b.enter("dialog [name=end]", "3")
	b.enter("dialog [name=label]", "stretch")
	b.press("dialog button", "Add the range")
	b.press("dialog button", "Save 1 example")
	b.until(find(".group", "stretch2 examples"))

	const zone = `a: "b" #c`
	b.press("nav a", "Zones")
	b.press("button", "Add a zone")
	b.press("button", "Add a mask")
	b.enter(".items input", zone)
	s.configure(b.text("document.querySelector('pre').textContent"))
	s.await("the drawn zone to run", func() bool {
		zones := s.get("state").Cameras[0].Zones
		return len(zones) == 1 && zones[0].Name == zone
	})

	s.kill()
	b.until("!document.getElementById('lost').hidden")
}

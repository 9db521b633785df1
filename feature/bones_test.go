package feature

import "testing"

func TestEveryJointIsDrawnOnlyIfItIsSureEnough(t *testing.T) {
	for unsure := range Joints {
		var p Pose
		for j := range p {
			p[j] = Keypoint{X: float64(j), Confidence: 0.2}
		}
		joined := func() (n int) {
			for _, b := range p.Bones() {
				if b.From == p[unsure] || b.To == p[unsure] {
					n++
				}
			}
			return n
		}
		all, its := len(p.Bones()), joined()
		if p[unsure].Confidence = 0.19; its == 0 || joined() > 0 || len(p.Bones()) != all-its {
			t.Errorf("joint %d has %d of the %d bones, and %d of %d when it is unsure", unsure, its, all, joined(), len(p.Bones()))
		}
	}
}

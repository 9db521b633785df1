package kernel

// Terms is the number of planes that [Constrain] writes and [Solve] reads.
const Terms = 5

// Warp sets dst[x] to the picture src interpolated at (x+u[x], y+v[x]). Where that
// position is outside the picture, it uses outside[x]. Src must have one more column and
// row of finite values beyond its width and height.
func Warp(dst, outside, u, v, src []float32, stride, y, width, height int) {
	outside, u, v = outside[:len(dst)], u[:len(dst)], v[:len(dst)]
	src = src[:height*stride+width+1]
	right, bottom := float32(width-1), float32(height-1)
	n := vectored(len(dst), lanes)
	if n > 0 {
		warpAVX2(dst[:n], outside, u, v, src, stride, float32(y), right, bottom)
	}
	for x := n; x < len(dst); x++ {
		px, py := float32(x)+u[x], float32(y)+v[x]
		if !(px >= 0 && px <= right && py >= 0 && py <= bottom) {
			dst[x] = outside[x]
			continue
		}
		column, row := int(px), int(py)
		fx, fy := px-float32(column), py-float32(row)
		p := src[row*stride+column:]
		top := p[0] + fx*(p[1]-p[0])
		dst[x] = top + fy*(p[stride]+fx*(p[stride+1]-p[stride])-top)
	}
}

// Constrain computes the terms of the Lucas-Kanade equations. They say that a point
// keeps its brightness from picture a to the warped picture b, linearised around the
// flow (u, v). With g the weighted mean gradient of the two, and r = a - b + g·(u, v),
// it writes gx·gx, gx·gy, gy·gy, gx·r and gy·r to five planes, each of which starts
// apart values after the previous one. A and b begin one row above u and v.
func Constrain(terms []float32, apart int, a, b, u, v, weight []float32, stride int) {
	size := len(u)
	terms, v, weight = terms[:(Terms-1)*apart+size], v[:size], weight[:size]
	a, b = a[:size+2*stride], b[:size+2*stride]
	n := vectored(size, lanes)
	if n > 0 {
		constrainAVX2(terms, apart, a, b, u[:n], v, weight, stride)
	}
	for i := n; i < size; i++ {
		c, w := i+stride, 0.25*weight[i]
		gx := w * (a[c+1] + b[c+1] - a[c-1] - b[c-1])
		gy := w * (a[c+stride] + b[c+stride] - a[i] - b[i])
		r := a[c] - b[c] + gx*u[i] + gy*v[i]
		terms[i], terms[apart+i], terms[2*apart+i] = gx*gx, gx*gy, gy*gy
		terms[3*apart+i], terms[4*apart+i] = gx*r, gy*r
	}
}

// Solve replaces (u, v) by the solution of the Lucas-Kanade equations. Their terms are
// summed over a window, and laid out as [Constrain] writes them. A penalty of weight
// hold keeps the solution near the old flow where there is little texture.
func Solve(u, v, terms []float32, apart int, hold float32) {
	v, terms = v[:len(u)], terms[:(Terms-1)*apart+len(u)]
	n := vectored(len(u), lanes)
	if n > 0 {
		solveAVX2(u[:n], v, terms, apart, hold)
	}
	for i := n; i < len(u); i++ {
		xx, xy, yy := terms[i]+hold, terms[apart+i], terms[2*apart+i]+hold
		xr, yr := terms[3*apart+i]+hold*u[i], terms[4*apart+i]+hold*v[i]
		inverse := 1 / (xx*yy - xy*xy)
		u[i], v[i] = inverse*(yy*xr-xy*yr), inverse*(xx*yr-xy*xr)
	}
}

// Compare sets dst to (a-b)² - (a-c)²: positive where c is the nearer to a.
func Compare(dst, a, b, c []float32) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		compareAVX2(dst[:n], a, b, c)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = (c[i] - b[i]) * (2*a[i] - b[i] - c[i])
	}
}

// Choose sets dst to src wherever by is above least.
func Choose(dst, src, by []float32, least float32) {
	src, by = src[:len(dst)], by[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		chooseAVX2(dst[:n], src, by, least)
	}
	for i := n; i < len(dst); i++ {
		if by[i] > least {
			dst[i] = src[i]
		}
	}
}

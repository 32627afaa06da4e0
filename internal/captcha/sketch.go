package captcha

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
)

// Every shopper of a crowd gets a picture of their own, so it must cost little more than the request that asks for it.
// Libraries warp and compress each pixel, which takes several times as long. This warps the few points that guide a pen.

// pen is the same for digits and clutter, so that thinning the picture does not part them.
const pen = 3

// A point is x + yi, so that one product turns and scales it.
type point = complex128

// strokes guide the pen through each digit. A pair is x from 0 to 6 and y from 0 to 9, and one given twice is a corner.
var strokes = [10][]string{
	strings.Fields("30 00 09 69 60 30"),
	strings.Fields("12 30 30 39 39 19 19 59"),
	strings.Fields("02 10 60 64 09 09 69"),
	strings.Fields("01 20 60 64 24 24 65 69 29 08"),
	strings.Fields("59 50 50 06 06 66"),
	strings.Fields("60 10 10 04 04 63 69 29 08"),
	strings.Fields("50 10 06 09 69 64 24 06"),
	strings.Fields("00 60 60 29"),
	strings.Fields("30 00 03 66 69 09 06 63 60 30"),
	strings.Fields("63 45 05 00 60 63 59 19"),
}

// sketch writes digits as an unsteady hand would, strikes them through, and spatters them.
func sketch(digits []byte) *bitmap {
	b := new(bitmap)
	path := make([]point, 0, 16)
	x := between(24, 40)
	for _, digit := range digits {
		centre := complex(x, height/2+between(-9, 9))
		turn, slant := cmplx.Rect(between(3.3, 4.1), between(-0.25, 0.25)), between(-0.15, 0.15)
		path = path[:0]
		for i, pair := range strokes[digit] {
			if i > 0 && pair == strokes[digit][i-1] {
				path = append(path, path[i-1])
				continue
			}
			across, down := float64(pair[0]-'0')-3+between(-0.3, 0.3), float64(pair[1]-'0')-4.5+between(-0.3, 0.3)
			path = append(path, centre+turn*complex(0.9*across+slant*down, down))
		}
		b.curve(path)
		x += between(24, 28)
	}
	path = path[:0]
	for i := range 6 {
		path = append(path, complex(float64(i*width/5), height/2+between(-24, 24)))
	}
	b.curve(path)
	for range 30 {
		b.dot(complex(between(0, width), between(0, height)), int(between(1, 4)))
	}
	return b
}

func between(low, high float64) float64 { return low + (high-low)*rand.Float64() }

// curve draws from the first point to the last, and bends towards those between: a quadratic B-spline.
func (b *bitmap) curve(path []point) {
	for i, guide := range path {
		from, to := (path[max(i-1, 0)]+guide)/2, (guide+path[min(i+1, len(path)-1)])/2
		steps := math.Ceil(max(cmplx.Abs(guide-from), cmplx.Abs(to-guide))) // so dots are at most 2 pixels apart
		for step := range int(steps) {
			t := complex(float64(step)/steps, 0)
			b.dot((1-t)*(1-t)*from+2*t*(1-t)*guide+t*t*to, pen)
		}
	}
}

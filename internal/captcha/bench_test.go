package captcha

import (
	"testing"

	"github.com/sluice/sluice/internal/sale"
)

func BenchmarkDraw(b *testing.B) {
	for _, s := range []*sale.Sale{pictureSale, workSale} {
		b.Run(string(s.Captcha), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(maker.Draw(s, "ann", false))
			}
		})
	}
}

func BenchmarkAudio(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		must(maker.Audio(pictureSale, "ann", maker.newPuzzle(scopeOf(pictureSale, "ann")).id, "en"))
	}
}

func BenchmarkCheck(b *testing.B) {
	c := must(maker.Draw(pictureSale, "ann", true))
	b.ReportAllocs()
	for b.Loop() {
		must(maker.Check(pictureSale, "ann", c.ID, c.Answer))
	}
}

package batch

import (
	"slices"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestWhoeverWaitsSharesTheNextBatch(t *testing.T) {
	started, proceed := make(chan []int), make(chan struct{})
	b := New(3, 1, func(_ string, items []int) {
		started <- items
		<-proceed
	})
	const room = 5
	b.Go("sale", 0, room)
	if got := <-started; !slices.Equal(got, []int{0}) {
		t.Fatalf("a lone item left as %v", got)
	}
	for item := 1; item <= room; item++ {
		if taken := b.Go("sale", item, room); taken != (item < room) {
			t.Fatalf("item %d: taken is %v with room for %d", item, taken, room)
		}
	}
	for _, want := range [][]int{{1, 2, 3}, {4}} {
		proceed <- struct{}{}
		if got := <-started; !slices.Equal(got, want) {
			t.Fatalf("got batch %v, want %v", got, want)
		}
	}
	proceed <- struct{}{}
}

func TestOneKeyDoesNotHoldUpAnother(t *testing.T) {
	stuck := make(chan struct{})
	defer close(stuck)
	b := New(10, 1, func(key string, items []*int) {
		if key == "stuck" {
			<-stuck
		}
		*items[0] = 1
	})
	b.Go("stuck", new(int), 10)
	var done int
	if !b.Do("free", &done, 10) || done != 1 {
		t.Fatal("Do returned before its item was handled")
	}
}

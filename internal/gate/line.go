package gate

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// MaxAsks is the most asks that one call takes. Each costs a search of the whole line.
const MaxAsks = 64

// A place is named by a keyed hash of its shopper, which is also their lot in the draw.
const placeBytes = 12

var lineScript = saleScript("line")

// lineKeyNames follow a sale's other keys. lua/line.lua says what each holds.
var lineKeyNames = []string{"line", "places", "called", "turns", "pace"}

// Line is a fair sale's line, as the door sees it at one moment.
type Line struct {
	*sale.Sale
	SaltKey *seal.Key
	Now     time.Time
	// Running is false while shoppers cannot buy. Nobody is called then, and no place or turn runs out.
	Running   bool
	MaxPlaces int
}

// Ask is one request for a token in a fair sale. It gets a Refusal, or else Waiting, or else its Token.
type Ask struct {
	Entry
	// Look only reads the shopper's place: it does not join, count as a sign of life, or take a turn.
	Look    bool
	Waiting *sale.Waiting
}

// Ask moves the line on by a step and decides the asks, all atomically. more means that there are further steps to take.
func (g *Gate) Ask(ctx context.Context, l Line, asks []*Ask) (more bool, err error) {
	args := append(make([]any, 0, 13+4*len(asks)),
		l.Now.UnixMilli(), l.StartsAt.UnixMilli(), l.Running, l.TokenTTL.Std().Milliseconds(), l.TurnUnits(),
		l.Patience().Milliseconds(), sale.ChallengeLife.Milliseconds(), l.MaxPlaces, l.PerShopper, l.PerDevice, l.PerIP, l.Revision)
	for _, a := range asks {
		place := l.SaltKey.Sum("line", a.Shopper)
		who := a.Shopper + "\t" + a.Device + "\t" + a.Address + "\t" + a.Token.Ticket
		args = append(args, place[:placeBytes], who, a.shortChallenge(), a.kind())
	}
	results, err := g.runOn(ctx, lineScript, g.allKeys(l.Ref()), args...)
	if err != nil {
		return false, err
	}
	for i, a := range asks {
		place := list(results[2+i])
		if len(place) <= 1 {
			a.settle(results[2+i])
			continue
		}
		a.Waiting = &sale.Waiting{
			Status: "waiting", Position: number(place[0]), ETASeconds: number(place[2]), RetryAfter: number(place[3]),
			Chance: sale.ChanceUnknown,
		}
		if a.Waiting.Position > 0 {
			a.Waiting.Chance = sale.ChanceBehind(number(place[1]), number(results[1]))
		}
	}
	return number(results[0]) == 1, nil
}

// shortChallenge need only tell one shopper's challenges apart.
func (a *Ask) shortChallenge() []byte {
	if a.Challenge == "" {
		return nil
	}
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(a.Challenge)))
}

func (a *Ask) kind() string {
	switch {
	case a.Look:
		return "look"
	case a.Passed:
		return "passed"
	}
	return "failed"
}

// LineSize counts who is in a line.
type LineSize struct {
	// Waiting leaves out those who were passed over and have not come back. Turns are the tokens given out lately.
	Waiting, Turns int
}

// LineSizes measures each sale's line.
func (g *Gate) LineSizes(ctx context.Context, refs []sale.Ref) ([]LineSize, error) {
	replies := make([][3]*redis.IntCmd, len(refs))
	if err := g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, ref := range refs {
			for j, name := range [...]string{"line", "called", "turns"} {
				replies[i][j] = pipe.ZCard(ctx, g.key(ref, name))
			}
		}
	}); err != nil {
		return nil, err
	}
	sizes := make([]LineSize, len(refs))
	for i, r := range replies {
		sizes[i] = LineSize{Waiting: int(r[0].Val() + r[1].Val()), Turns: int(r[2].Val())}
	}
	return sizes, nil
}

// allKeys are the sale's keys and its line's. Only the line's script pays for naming the latter.
func (g *Gate) allKeys(ref sale.Ref) []string {
	keys := append(make([]string, 0, len(keyNames)+len(lineKeyNames)), g.keys(ref)...)
	for _, name := range lineKeyNames {
		keys = append(keys, g.key(ref, name))
	}
	return keys
}

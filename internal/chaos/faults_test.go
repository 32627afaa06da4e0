//go:build chaos

package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"os/exec"
	"time"

	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/storetest"
)

// Java exits with this code after a clean stop.
const javaStopped = 143

// A fault breaks something for about d, and returns once it has put it back.
type fault struct {
	name   string
	strike func(ctx context.Context, d time.Duration) error
}

// A target suffers one fault at a time, and then rests for about rest. The faults of different targets overlap.
type target struct {
	name string
	rest time.Duration
	// faults returns the target's faults, always in the same order. Those that need one of several processes draw it.
	faults func(context.Context, *rand.Rand) ([]fault, error)
}

func (r *rig) targets() []target {
	return []target{
		{"ingest", 9 * time.Second, r.serviceFaults("ingest")},
		{"consumer", 9 * time.Second, r.serviceFaults("consumer")},
		{"notifier", 10 * time.Second, r.serviceFaults("notifier")},
		{"admin", 20 * time.Second, r.serviceFaults("admin")},
		{"postgres", 18 * time.Second, r.postgresFaults},
		{"redis", 16 * time.Second, r.redisFaults},
		{"kafka", 16 * time.Second, r.kafkaFaults},
	}
}

func (r *rig) serviceFaults(kind string) func(context.Context, *rand.Rand) ([]fault, error) {
	return func(_ context.Context, random *rand.Rand) ([]fault, error) {
		m := r.members[kind][random.IntN(len(r.members[kind]))]
		return append(processFaults(m.Process),
			during("cut off", func() { m.door.cut.Store(true); m.postgres.Cut() }, m.heal),
			during("drop replies", func() { m.door.deaf.Store(true); m.postgres.DropReplyTo("COMMIT") }, m.heal),
		), nil
	}
}

func (m *member) heal() {
	m.door.cut.Store(false)
	m.door.deaf.Store(false)
	m.postgres.Heal()
}

func (r *rig) postgresFaults(context.Context, *rand.Rand) ([]fault, error) {
	return append(processFaults(r.postgres.Process), linkFaults("", r.postgresLink)...), nil
}

func (r *rig) redisFaults(ctx context.Context, random *rand.Rand) ([]fault, error) {
	primary, replica, _, err := r.roles(ctx)
	if err != nil {
		return nil, err
	}
	faults := []fault{
		{"fail over", func(ctx context.Context, d time.Duration) error { return r.failOver(ctx, primary, replica, d/4) }},
		{"empty", func(ctx context.Context, _ time.Duration) error { return r.emptyRedis(ctx, primary) }},
		freeze("freeze a sentinel", r.redis.Sentinels[random.IntN(len(r.redis.Sentinels))].Process),
	}
	return append(append(faults, processFaults(primary.Process)...), linkFaults("", primary.Link)...), nil
}

func (r *rig) kafkaFaults(_ context.Context, random *rand.Rand) ([]fault, error) {
	broker := random.IntN(len(r.kafkaLinks))
	faults := append(processFaults(r.kafka.Processes[broker]), linkFaults("", r.kafkaLinks[broker])...)
	return append(faults, linkFaults(" (all brokers)", r.kafkaLinks...)...), nil
}

func processFaults(p *local.Process) []fault {
	return []fault{
		{"kill", func(ctx context.Context, d time.Duration) error {
			err := p.Kill()
			pause(ctx, d/2)
			return errors.Join(err, p.Restart(ctx))
		}},
		freeze("freeze", p),
		{"restart", func(ctx context.Context, _ time.Duration) error {
			err := p.Stop()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == javaStopped {
				err = nil
			}
			return errors.Join(err, p.Restart(ctx))
		}},
	}
}

func freeze(name string, p *local.Process) fault {
	return fault{name, func(ctx context.Context, d time.Duration) error {
		err := p.Freeze()
		pause(ctx, d)
		return errors.Join(err, p.Thaw())
	}}
}

func linkFaults(suffix string, links ...*storetest.Link) []fault {
	all := func(do func(*storetest.Link)) func() {
		return func() {
			for _, link := range links {
				do(link)
			}
		}
	}
	heal := all((*storetest.Link).Heal)
	return []fault{
		during("cut off"+suffix, all((*storetest.Link).Cut), heal),
		during("drop replies"+suffix, all((*storetest.Link).DropReplies), heal),
		during("hold traffic"+suffix, all((*storetest.Link).Freeze), heal),
	}
}

func during(name string, begin, end func()) fault {
	return fault{name, func(ctx context.Context, d time.Duration) error {
		begin()
		defer end()
		pause(ctx, d)
		return nil
	}}
}

// pause reports whether ctx is still live after d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

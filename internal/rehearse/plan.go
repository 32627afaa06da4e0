package rehearse

import (
	"cmp"
	"math"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

const (
	maxShoppers = 1_000_000
	// The scalpers' accounts share this many devices, and the sale lets each device hold this many units.
	scalperDevices = 5
	perDevice      = 2
)

// Plan is the sale and its crowd. Its fields are the command line's settings.
type Plan struct {
	URL      string `name:"url" default:"http://127.0.0.1:8080" help:"Where shoppers reach Sluice."`
	Shoppers int    `env:"-" default:"2000" help:"People in the crowd."`
	Stock    int    `env:"-" default:"200" help:"Units on sale."`

	Arrivals string        `env:"-" default:"spike" enum:"spike,ramp,steady" help:"How the crowd arrives: ${enum}."`
	Over     time.Duration `env:"-" help:"Time from the first arrival to the last: 1s for a spike, and else 10s."`

	Impatient  int `env:"-" default:"10" help:"Percent who click twice, and try again sooner than they were told."`
	ClosedTabs int `env:"-" default:"5" help:"Percent who leave, half with an unused token and half right after ordering."`
	Scalpers   int `env:"-" default:"10" help:"Percent who are one scalper's accounts, on five devices."`
	Payers     int `env:"-" default:"80" help:"Percent of buyers who pay."`

	Captcha   sale.Captcha   `env:"-" default:"image" enum:"image,pow,none" help:"The sale's captcha: ${enum}."`
	Admission sale.Admission `env:"-" default:"first_come" enum:"first_come,fair" help:"The sale's admission: ${enum}."`
	TokenTTL  time.Duration  `env:"-" name:"token-ttl" default:"3s" help:"How long a token lasts, and so how long a closed tab keeps its place."`
	PayWithin time.Duration  `env:"-" help:"Time to pay. If set, the rehearsal waits for unpaid orders to expire."`

	Patience    time.Duration `env:"-" default:"2m" help:"How long a shopper keeps trying."`
	Connections int           `env:"-" default:"4000" help:"Most requests under way at once."`
}

// Check names the first bad flag.
func (p *Plan) Check() error {
	return cmp.Or(
		sale.CheckURL("--url", cmp.Or(p.URL, "none")),
		sale.Between("--shoppers", p.Shoppers, 1, maxShoppers),
		sale.Between("--stock", p.Stock, 1, sale.MaxStock),
		sale.Between("--over", p.Over, 0, time.Hour),
		sale.Between("--impatient", p.Impatient, 0, 100),
		sale.Between("--closed-tabs", p.ClosedTabs, 0, 100),
		sale.Between("--scalpers", p.Scalpers, 0, 100),
		sale.Between("--impatient, --closed-tabs and --scalpers together", p.Impatient+p.ClosedTabs+p.Scalpers, 0, 100),
		sale.Between("--payers", p.Payers, 0, 100),
		sale.Between("--token-ttl", p.TokenTTL, time.Second, time.Hour),
		sale.Between("--pay-within", p.PayWithin, 0, time.Hour),
		sale.Between("--patience", p.Patience, time.Second, time.Hour),
		sale.Between("--connections", p.Connections, 1, 60_000),
	)
}

// arrival is when the i-th shopper comes, whatever became of the others.
func (p *Plan) arrival(i int) time.Duration {
	share, over := float64(i)/float64(p.Shoppers), cmp.Or(p.Over, 10*time.Second)
	switch p.Arrivals {
	case "spike": // the rate starts at its highest and falls to nothing
		share, over = 1-math.Sqrt(1-share), cmp.Or(p.Over, time.Second)
	case "ramp": // the rate rises from nothing
		share = math.Sqrt(share)
	}
	return time.Duration(share * float64(over))
}

// habit is how a shopper behaves.
type habit int

const (
	patient habit = iota
	impatient
	leavesToken
	leavesOrder
	scalper
)

// habit gives the i-th shopper's. A stride that shares no factor with 100 spreads each habit evenly over the crowd.
func (p *Plan) habit(i int) habit {
	switch slot := (99 + i*37) % 100; {
	case slot < p.Scalpers:
		return scalper
	case slot < p.Scalpers+p.Impatient:
		return impatient
	case slot >= p.Scalpers+p.Impatient+p.ClosedTabs:
		return patient
	case (slot+i/100)%2 == 0:
		return leavesToken
	}
	return leavesOrder
}

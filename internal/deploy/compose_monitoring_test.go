//go:build deploy

package deploy

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

func TestTheMonitoringProfileIsOptionalPinnedAndPrivate(t *testing.T) {
	t.Parallel()
	plain, err := composeConfig(t, composeSecrets)
	if err != nil {
		t.Fatal(err)
	}
	services := monitoredServices(t)
	for _, name := range []string{"prometheus", "grafana"} {
		s := services[name]
		if _, always := plain[name]; always {
			t.Errorf("%s runs without the profile", name)
		}
		if !regexp.MustCompile(`:v?\d+\.\d+\.\d+$`).MatchString(s.Image) || len(s.Ports) != 1 || s.Ports[0].HostIP != "127.0.0.1" {
			t.Fatalf("%s has the image %q and the ports %v", name, s.Image, s.Ports)
		}
		if v := s.Volumes[0]; v.Source != filepath.Join(fleettest.Root(), "deploy", name) || v.Target != "/etc/"+name {
			t.Errorf("%s does not get its files: %v", name, v)
		}
	}
	source := fmt.Sprintf("url: http://prometheus:%d\n", services["prometheus"].Ports[0].Target)
	if !strings.Contains(shipped(t, "deploy/grafana/provisioning/datasources/prometheus.yml"), source) {
		t.Errorf("Grafana's data source lacks %s", source)
	}
}

func TestPrometheusLooksForEveryServiceAtItsPort(t *testing.T) {
	t.Parallel()
	var config struct {
		Jobs [1]struct {
			DNS [1]struct {
				Names []string
				Port  int
			} `yaml:"dns_sd_configs"`
		} `yaml:"scrape_configs"`
	}
	decodeShipped(t, "deploy/prometheus/prometheus.yml", &config)
	dns := config.Jobs[0].DNS[0]
	var listening []string
	for name, s := range monitoredServices(t) {
		if ops := s.Environment["SLUICE_OPS_LISTEN"]; ops != nil {
			listening = append(listening, name)
			if *ops != fmt.Sprint(":", dns.Port) {
				t.Errorf("%s listens on %s, and Prometheus asks port %d", name, *ops, dns.Port)
			}
		}
	}
	if slices.Sort(listening); !slices.Equal(listening, dns.Names) {
		t.Errorf("%v have metrics, and Prometheus looks for %v", listening, dns.Names)
	}
}

func monitoredServices(t *testing.T) map[string]composeService {
	services, err := composeConfig(t, composeSecrets, "--profile", "monitoring")
	if err != nil {
		t.Fatal(err)
	}
	return services
}

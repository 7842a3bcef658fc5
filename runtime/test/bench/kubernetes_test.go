package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
)

// deploymentPod has the labels that a Helm chart's Deployment gives.
func deploymentPod(n int) kubetest.Object {
	name := fmt.Sprint("checkout-", n)
	return kubetest.Object{
		Namespace: fmt.Sprint("team-", n%10), Name: name + "-7c9d8b6f54-x2k9p", UID: fmt.Sprintf("3f2b8c1e-5a47-4d09-9e61-%012x", n),
		Labels: map[string]string{
			"app.kubernetes.io/name": "checkout", "app.kubernetes.io/instance": name, "app.kubernetes.io/version": "1.42.0",
			"app.kubernetes.io/managed-by": "Helm", "pod-template-hash": "7c9d8b6f54",
		},
	}
}

func criLine(r request) string {
	return r.at.Format("2006-01-02T15:04:05.000000000Z") + " stdout F " + accessLine(r)
}

// Both inputs follow the same files of 200 pods. The file input's events lack the metadata, so it has less to write.
func BenchmarkKubernetes(b *testing.B) {
	const pods, linesEach = 200, 10_000
	server := kubetest.New()
	node := app.Pipeline(b, "")
	lines := madeUp(linesEach, criLine)
	for n := range pods {
		server.Put(deploymentPod(n))
		node.WriteFile("pods/"+deploymentPod(n).Folder()+"/app/0.log", lines)
	}
	kubeconfig := node.WriteFile("kubeconfig", server.Listen(b))
	inputs := [2]string{
		fmt.Sprintf("input \"file\" {\npath = %q\ncodec = \"cri\"\n}", node.Dir+"/pods/*/*/*.log"),
		fmt.Sprintf("input \"kubernetes\" {\npath = %q\nkubeconfig = %q\nnode = %q\n}", node.Dir+"/pods", kubeconfig, kubetest.Node),
	}
	for _, job := range [][2]string{
		{"null", `output "null" {}`},
		{"json", discard},
		{"json-to-disk", `output "file" { path = "out.json" }`},
		{"parsed-json", accessFilters + discard},
		{"persisted-json", `queue { type = "persisted" }` + "\n" + discard},
	} {
		b.Run(job[0], func(b *testing.B) {
			var totals [2]usage
			for b.Loop() {
				for i, input := range inputs {
					p := app.Pipeline(b, "pipeline \"main\" {\nworkers = 2\n"+input+"\n"+job[1]+"\n}")
					app.Command(b, "check", p.File).Want(0)
					totals[i].add(measureUntil(p, pods*linesEach))
					if err := os.RemoveAll(p.Dir); err != nil {
						b.Fatal(err)
					}
				}
			}
			file, kubernetes := totals[0], totals[1]
			b.ReportMetric(float64(pods*linesEach*b.N)/kubernetes.seconds, "events/s")
			b.ReportMetric(100*file.seconds/kubernetes.seconds, "%-of-file")
			b.ReportMetric(100*file.cpuSeconds/kubernetes.cpuSeconds, "%-of-file-by-cpu")
			b.ReportMetric(kubernetes.peakMB, "peak-MB")
		})
	}
}

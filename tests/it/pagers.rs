//! With `next_page`, a pager that only scripts can work gets a real link.

use crate::harness::{Origin, html, serve};

/// Each control, and the link that it should get.
const PAGERS: [(&str, &str); 9] = [
    ("<button onclick=\"location.hash = '!/list/3'\">Next</button>", "/0#!/list/3\">Next</a>"),
    ("<button onclick=\"history.pushState(0, '', '/p?a&b')\">次へ</button>", "/p?a&amp;b\">次へ</a>"),
    ("<button onclick=\"location = '/other'\">»</button>", "/other\">»</a>"),
    ("<a href=# onclick=\"fetch('/data').then(() => location = '/late')\">下一页</a>", "/late\">下一页</a>"),
    (
        "<button rel=next onclick=\"setTimeout(() => location = '/t', 300)\">&lt;b></button>",
        "/t\">&lt;b&gt;</a>",
    ),
    ("<button aria-label='Next page' onclick=\"location = '/i'\"></button>", "/i\">Next page</a>"),
    ("<a href=/real>Next</a>", ""),
    ("<button aria-disabled=true onclick=\"location = '/end'\">Next</button>", ""),
    ("<button onclick=\"localStorage.clicked = 1; fetch('/broken'); missing()\">Next</button>", ""),
];

fn list(control: &str) -> String {
    format!(
        "<!doctype html><meta charset=utf-8><body><main></main>{control}<footer>End</footer><script>
         const main = document.querySelector('main');
         main.textContent = localStorage.clicked ? 'Leaked' : 'First articles';
         addEventListener('click', () => main.textContent = 'Later articles');
         </script>"
    )
}

#[tokio::test]
async fn a_script_only_pager_gets_a_link_and_the_click_leaves_no_other_mark() {
    let origin = Origin::start(|request| async move {
        let path = request.uri().path();
        let pager = path[1..].parse().ok().and_then(|index: usize| PAGERS.get(index));
        html(list(pager.map_or("", |pager| pager.0)))
    });
    let proxy = serve(&origin).toml("[[rule]]\nmatch = '/*'\nnext_page = 'auto'").await;
    for (index, (control, link)) in PAGERS.iter().chain(&[("", "")]).enumerate() {
        let snapshot = proxy.get(&format!("/{index}?_escaped_fragment_=")).await.text;
        assert!(snapshot.contains("First articles"), "{control}: {snapshot}");
        if link.is_empty() {
            assert!(!snapshot.contains("<a rel=\"next\""), "{control}: {snapshot}");
        } else {
            let beside = format!("<a rel=\"next\" href=\"{link}<footer>");
            assert!(snapshot.contains(&beside), "{control}: {snapshot}");
        }
    }
    proxy.wait_for_log("/8 leads to no address").await;
    assert_eq!(proxy.log().matches("leads to no address").count(), 1);
    assert_eq!(origin.count("/other"), 0);
}

#[tokio::test]
async fn a_selector_names_a_control_that_no_label_gives_away() {
    let control = "<p class=more><button onclick=\"location = '/more'\">Onward</button></p>";
    let origin = Origin::start(move |_| async move { html(list(control)) });
    let proxy = serve(&origin).toml("[[rule]]\nmatch = '/list*'\nnext_page = '.more'").await;
    let link = "</button><a rel=\"next\" href=\"/more\">Onward</a>";
    assert!(proxy.get("/list?_escaped_fragment_=").await.text.contains(link));
    assert!(!proxy.get("/unruled?_escaped_fragment_=").await.text.contains(link));
}

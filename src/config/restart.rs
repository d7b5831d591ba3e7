//! The settings that a reload cannot change.

use super::Config;

impl Config {
    /// Gives each key that needs a restart its value in `running`, and returns those that differed.
    pub fn keep_restart_keys(&mut self, running: &Self) -> Vec<&'static str> {
        let mut kept = Vec::new();
        macro_rules! keep {
            ($key:literal, $($field:ident).+ $(, if $condition:expr)?) => {
                if self.$($field).+ != running.$($field).+ $(&& $condition)? {
                    self.$($field).+.clone_from(&running.$($field).+);
                    kept.push($key);
                }
            };
        }
        keep!("listen", listen);
        keep!("admin.listen", admin.listen);
        keep!("render_api.listen", render_api.listen);
        keep!("tls", tls, if self.tls.is_some() != running.tls.is_some());
        keep!("log.format", log.format);
        keep!("cache.max_memory", cache.max_memory);
        keep!("cache.dir", cache.dir);
        keep!("cache.max_disk", cache.max_disk);
        keep!("cache.redis", cache.redis);
        keep!("render.chrome", render.chrome);
        keep!("render.sandbox", render.sandbox);
        keep!("render.concurrency", render.concurrency);
        // These make up the site, by which stored snapshots are named and linked.
        keep!("hash_prefix", site.prefix);
        keep!("cache.ignore_params", site.ignore_params);
        keep!("public_url", public_url);
        keep!("origin", origin, if running.public_url.is_none());
        self.site.url.clone_from(&running.site.url);
        kept
    }
}

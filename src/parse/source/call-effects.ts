/** What a call does, judged by its name. Triage's rankers are trained on these, so retrain them after a change. */
export const CALL_EFFECTS = {
  allocates: /alloc|dup\w{0,8}$|_create$|_new\d?$|clone/,
  frees: /free|destroy|release|unref|_put$|^put_|uninit/,
  locks: /(?<!un|b|c)lock(?:_|$)|(?:irq|bh|preempt)_(?:save|disable)|^down(?:_|$)/,
  unlocks: /unlock|(?:irq|bh|preempt)_(?:restore|enable)|^up(?:_|$)/,
  initializes: /(?<!un|de)init|INIT|^setup_|^memset$/,
  unlinks: /(?:^|_)(?:del|remove|unlink|cancel|unregister)(?:_|$)/,
};
export type CallEffect = keyof typeof CALL_EFFECTS;

/** Calls that release a file, a mapping or a reference, under a name that `frees` does not match. */
const CLOSES = /(?:^|_)put(?:_|$)|^(?:f|d|i|mnt|mm)put$|^munmap$|^f?close$/;
/** Calls whose names look like a release, but which release nothing. */
const KEEPS = /freez|put_user|put_unaligned|nla_put|skb_put|put_s?bits|_put_[bl]e\d|store_release/;

/** Whether leaving the call out would leak something. */
export const releases = (name: string): boolean =>
  (CALL_EFFECTS.frees.test(name) || CLOSES.test(name)) && !KEEPS.test(name);

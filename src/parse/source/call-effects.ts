/** What a call does, as far as its name tells. Triage's rankers are fitted to these, so fit them again after a change. */
export const CALL_EFFECTS = {
  allocates: /alloc|dup\w{0,8}$|_create$|_new\d?$|clone/,
  frees: /free|destroy|release|unref|_put$|^put_|uninit/,
  locks: /(?<!un|b|c)lock(?:_|$)|(?:irq|bh|preempt)_(?:save|disable)|^down(?:_|$)/,
  unlocks: /unlock|(?:irq|bh|preempt)_(?:restore|enable)|^up(?:_|$)/,
  initializes: /(?<!un|de)init|INIT|^setup_|^memset$/,
  unlinks: /(?:^|_)(?:del|remove|unlink|cancel|unregister)(?:_|$)/,
};
export type CallEffect = keyof typeof CALL_EFFECTS;

/** These give back a file, a mapping or a reference, under a name that `frees` does not know. */
const CLOSES = /(?:^|_)put(?:_|$)|^(?:f|d|i|mnt|mm)put$|^munmap$|^f?close$/;
/** These share a word with the calls that free, and give nothing back. */
const KEEPS = /freez|put_user|put_unaligned|nla_put|skb_put|put_s?bits|_put_[bl]e\d|store_release/;

/** Whether leaving the call out would leak something. */
export const releases = (name: string): boolean =>
  (CALL_EFFECTS.frees.test(name) || CLOSES.test(name)) && !KEEPS.test(name);

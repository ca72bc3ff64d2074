import { z } from "zod";

// The page's security policy forbids compiling code, which zod would try as each schema is made.
z.config({ jitless: true });

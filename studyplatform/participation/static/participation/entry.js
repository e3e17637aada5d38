// Back may show the first page as it was. Loaded anew, it leads someone who has begun to their run.

addEventListener("pageshow", (event) => event.persisted && location.reload());

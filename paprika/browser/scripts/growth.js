// A page that has just gained elements or pictures deserves more patience. But a live feed would gain them for ever,
// so each growth is paid for out of a budget, and only the distance scrolled pays it back.

const GROWTH_BUDGET = 200;
const GROWTH_COST = { silent: 1, pictures: 2, otherRequests: 7 };
const REFUND_PX = 20;

const growth = { spent: 0, cutShort: false, elements: 0, images: 0, pictures: 0, requests: 0 };

function hasGrown() {
  const { elements, images } = survey();
  const morePictures = images > growth.images || pictures.size > growth.pictures;
  if (elements <= growth.elements && !morePictures) return false;
  const kind = morePictures ? "pictures" : activity.requests > growth.requests ? "otherRequests" : "silent";
  growth.spent += GROWTH_COST[kind];
  growth.elements = Math.max(elements, growth.elements);
  growth.images = Math.max(images, growth.images);
  growth.pictures = pictures.size;
  growth.requests = activity.requests;
  growth.cutShort = growth.spent > GROWTH_BUDGET && morePictures;
  return growth.spent <= GROWTH_BUDGET;
}

function refundGrowth(pixels) {
  growth.spent = Math.max(0, growth.spent - pixels / REFUND_PX);
}

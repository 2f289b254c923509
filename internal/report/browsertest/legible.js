// Lists what is hard to read on the page, by the contrast ratio of WCAG 2.
(() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  // luminance is that of colours painted one over another.
  const luminance = colours => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const linear = value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(byte => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const grounds = element =>
    element ? [...grounds(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = element => [...element.childNodes].some(node => node instanceof Text && node.data.trim());
  const texts = [...document.querySelectorAll('body *')]
    .filter(element => hasText(element) && element.checkVisibility() && !element.closest(':disabled'));

  const root = document.documentElement;
  const faults = new Set(root.scrollWidth > innerWidth ? ['the page is wider than its window'] : []);
  const theme = root.style.colorScheme;
  for (root.style.colorScheme of ['light', 'dark']) {
    for (const element of texts) {
      const {color, fill} = getComputedStyle(element);
      const pair = [luminance(grounds(element)), luminance([element instanceof SVGElement ? fill : color])];
      const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
      const tag = element.cloneNode().outerHTML;
      if (contrast < 4.5) faults.add(`${root.style.colorScheme} ${tag} ${contrast.toFixed(2)}`);
    }
  }
  root.style.colorScheme = theme;
  return [...faults].join('\n');
})()
